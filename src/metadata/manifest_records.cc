#include "metadata/manifest_records.h"

#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "columns/row_builder.h"
#include "metadata/record_values.h"

namespace headrace {
namespace {

template <typename T>
bool ReadCell(const arrow::Array* column, int64_t row, T& member);

template <typename T>
bool ReadRecord(const arrow::StructArray& records, int64_t row, T& record) {
  bool ok = true;
  int known_count = 0;
  ForEachColumn(record, [&](const char* name, auto& part, bool = false) {
    const std::shared_ptr<arrow::Array> column = records.GetFieldByName(name);
    known_count += column ? 1 : 0;
    ok = ok && ReadCell(column.get(), row, part);
  });
  if constexpr (std::is_same_v<T, DataFileMeta>)
    record.has_unknown_fields = known_count < records.num_fields();
  return ok;
}

template <typename T>
bool ReadItems(const arrow::ListArray& lists, int64_t row, std::vector<T>& items) {
  items.resize(lists.value_length(row));
  for (size_t i = 0; i < items.size(); ++i) {
    const int64_t position = lists.value_offset(row) + static_cast<int64_t>(i);
    if (!ReadCell(lists.values().get(), position, items[i])) return false;
  }
  return true;
}

// `column` is null if the file lacks it. Returns false if the cell is missing or of another type.
template <typename T>
bool ReadCell(const arrow::Array* column, int64_t row, T& member) {
  const bool absent = column == nullptr || column->IsNull(row);
  if constexpr (kIsOptional<T>) {
    member.reset();
    return absent || ReadCell(column, row, member.emplace());
  } else if (absent) {
    return false;
  } else if constexpr (kIsVector<T>) {
    const auto* lists = dynamic_cast<const arrow::ListArray*>(column);
    return lists != nullptr && ReadItems(*lists, row, member);
  } else if constexpr (std::is_integral_v<T>) {
    using Array = arrow::CTypeTraits<T>::ArrayType;
    const auto* numbers = dynamic_cast<const Array*>(column);
    if (numbers != nullptr) member = numbers->Value(row);
    return numbers != nullptr;
  } else if constexpr (std::is_same_v<T, std::string>) {
    const auto* strings = dynamic_cast<const arrow::BinaryArray*>(column);
    if (strings != nullptr) member = strings->GetView(row);
    return strings != nullptr;
  } else if constexpr (std::is_same_v<T, Timestamp>) {
    const auto* times = dynamic_cast<const arrow::TimestampArray*>(column);
    if (times != nullptr) member = {times->Value(row)};
    return times != nullptr || ReadCell(column, row, member.millis_since_epoch);
  } else {
    const auto* records = dynamic_cast<const arrow::StructArray*>(column);
    return records != nullptr && ReadRecord(*records, row, member);
  }
}

}  // namespace

template <typename Record>
const std::vector<DataField>& RecordColumns<Record>::Fields() {
  static const DataType kRow = TypeOf<Record>(false);
  return kRow.children();
}

template <typename Record>
Result<std::shared_ptr<arrow::RecordBatch>> RecordColumns<Record>::Write(
    std::span<const Record> records) {
  RowBuilder builder(Fields());
  for (const Record& record : records) {
    ARROW_RETURN_NOT_OK(builder.Append(std::get<List>(ToValue(record, false))));
  }
  return builder.Finish();
}

template <typename Record>
Status RecordColumns<Record>::Read(const arrow::StructArray& records, Run rows,
                                   std::vector<Record>& out) {
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const size_t number = out.size();
    int32_t version = 0;
    if (!ReadCell(&records, row, out.emplace_back()) ||
        !ReadCell(records.GetFieldByName("_VERSION").get(), row, version)) {
      return Error(ErrorKind::kCorruptTable, "record {} lacks a field that it needs", number);
    }
    if (version != kRecordVersion<Record>) {
      return Error(ErrorKind::kUnsupported, "record {} has the unknown version {}", number,
                   version);
    }
  }
  return Status::OK();
}

template struct RecordColumns<IndexEntry>;
template struct RecordColumns<ManifestEntry>;
template struct RecordColumns<ManifestFileMeta>;

}  // namespace headrace
