#include "metadata/manifest_records.h"

#include <concepts>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "metadata/index_manifest.h"
#include "types/row_builder.h"

namespace headrace {
namespace {

template <typename Record>
constexpr int32_t kRecordVersion = std::is_same_v<Record, IndexEntry> ? 1 : 2;

template <typename T, typename Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

// Strings in memory are text in a file, unless they are marked with this.
constexpr bool kBinary = true;

// Each record's columns stand once, here. The schema, the writing and the reading all follow from
// these lists and the types of the members.
void ForEachColumn(Is<SimpleStats> auto& stats, const auto& visit) {
  visit("_MIN_VALUES", stats.min_row, kBinary);
  visit("_MAX_VALUES", stats.max_row, kBinary);
  visit("_NULL_COUNTS", stats.null_counts);
}

void ForEachColumn(Is<DataFileMeta> auto& file, const auto& visit) {
  visit("_FILE_NAME", file.file_name);
  visit("_FILE_SIZE", file.file_size_bytes);
  visit("_ROW_COUNT", file.row_count);
  visit("_MIN_KEY", file.min_key_row, kBinary);
  visit("_MAX_KEY", file.max_key_row, kBinary);
  visit("_KEY_STATS", file.key_stats);
  visit("_VALUE_STATS", file.value_stats);
  visit("_MIN_SEQUENCE_NUMBER", file.min_sequence_number);
  visit("_MAX_SEQUENCE_NUMBER", file.max_sequence_number);
  visit("_SCHEMA_ID", file.schema_id);
  visit("_LEVEL", file.level);
  visit("_EXTRA_FILES", file.extra_files);
  visit("_CREATION_TIME", file.creation_time);
  visit("_DELETE_ROW_COUNT", file.delete_row_count);
  visit("_EMBEDDED_FILE_INDEX", file.embedded_index, kBinary);
  visit("_FILE_SOURCE", file.file_source);
  visit("_VALUE_STATS_COLS", file.value_stats_columns);
  visit("_EXTERNAL_PATH", file.external_path);
  visit("_FIRST_ROW_ID", file.first_row_id);
  visit("_WRITE_COLS", file.write_columns);
  visit("_WRITE_COLS_SEQUENCES", file.write_column_sequences);
}

void ForEachColumn(Is<ManifestEntry> auto& entry, const auto& visit) {
  int32_t version = kRecordVersion<ManifestEntry>;
  visit("_VERSION", version);
  visit("_KIND", entry.kind);
  visit("_PARTITION", entry.partition_row, kBinary);
  visit("_BUCKET", entry.bucket);
  visit("_TOTAL_BUCKETS", entry.total_buckets);
  visit("_FILE", entry.file);
}

void ForEachColumn(Is<ManifestFileMeta> auto& manifest, const auto& visit) {
  int32_t version = kRecordVersion<ManifestFileMeta>;
  visit("_VERSION", version);
  visit("_FILE_NAME", manifest.file_name);
  visit("_FILE_SIZE", manifest.file_size_bytes);
  visit("_NUM_ADDED_FILES", manifest.added_file_count);
  visit("_NUM_DELETED_FILES", manifest.deleted_file_count);
  visit("_PARTITION_STATS", manifest.partition_stats);
  visit("_SCHEMA_ID", manifest.schema_id);
  visit("_MIN_BUCKET", manifest.min_bucket);
  visit("_MAX_BUCKET", manifest.max_bucket);
  visit("_MIN_LEVEL", manifest.min_level);
  visit("_MAX_LEVEL", manifest.max_level);
  visit("_MIN_ROW_ID", manifest.min_row_id);
  visit("_MAX_ROW_ID", manifest.max_row_id);
  visit("_TOTAL_BUCKETS", manifest.total_buckets);
  visit("_EXTRA_FILES", manifest.extra_files);
}

void ForEachColumn(Is<DeletionRange> auto& range, const auto& visit) {
  visit("f0", range.data_file_name);
  visit("f1", range.offset);
  visit("f2", range.length);
  visit("_CARDINALITY", range.cardinality);
}

void ForEachColumn(Is<GlobalIndexMeta> auto& index, const auto& visit) {
  visit("_ROW_RANGE_START", index.first_row_id);
  visit("_ROW_RANGE_END", index.last_row_id);
  visit("_INDEX_FIELD_ID", index.field_id);
  visit("_EXTRA_FIELD_IDS", index.extra_field_ids);
  visit("_INDEX_META", index.index_meta, kBinary);
  visit("_SOURCE_META", index.source_meta, kBinary);
}

void ForEachColumn(Is<IndexEntry> auto& entry, const auto& visit) {
  int32_t version = kRecordVersion<IndexEntry>;
  visit("_VERSION", version);
  visit("_KIND", entry.kind);
  visit("_PARTITION", entry.partition_row, kBinary);
  visit("_BUCKET", entry.bucket);
  visit("_INDEX_TYPE", entry.type);
  visit("_FILE_NAME", entry.file_name);
  visit("_FILE_SIZE", entry.file_size_bytes);
  visit("_ROW_COUNT", entry.row_count);
  visit("_DELETIONS_VECTORS_RANGES", entry.deletion_ranges);
  visit("_EXTERNAL_PATH", entry.external_path);
  visit("_GLOBAL_INDEX", entry.global);
}

template <typename T>
constexpr bool kIsOptional = false;
template <typename T>
constexpr bool kIsOptional<std::optional<T>> = true;

template <typename T>
constexpr bool kIsVector = false;
template <typename T>
constexpr bool kIsVector<std::vector<T>> = true;

template <typename T>
DataType TypeOf(bool binary) {
  const auto required = [](const char* name) { return DataType::Parse(name)->WithNullable(false); };
  if constexpr (kIsOptional<T>) {
    return TypeOf<typename T::value_type>(binary).WithNullable(true);
  } else if constexpr (kIsVector<T>) {
    return DataType::Array(TypeOf<typename T::value_type>(binary)).WithNullable(false);
  } else if constexpr (std::is_integral_v<T>) {
    return required(sizeof(T) == 4 ? "INT" : "BIGINT");
  } else if constexpr (std::is_same_v<T, std::string>) {
    return required(binary ? "BYTES" : "STRING");
  } else if constexpr (std::is_same_v<T, Timestamp>) {
    return required("TIMESTAMP(3)");
  } else {
    std::vector<DataField> fields;
    const T record;
    ForEachColumn(record, [&]<typename M>(const char* name, const M&, bool is_binary = false) {
      fields.push_back({name, TypeOf<M>(is_binary)});
    });
    return DataType::Row(std::move(fields)).WithNullable(false);
  }
}

template <typename T>
Value ToValue(const T& member, bool binary) {
  if constexpr (kIsOptional<T>) {
    return member ? ToValue(*member, binary) : Value();
  } else if constexpr (std::is_integral_v<T>) {
    return int64_t{member};
  } else if constexpr (std::is_same_v<T, std::string>) {
    return binary ? Value(Bytes{member}) : Value(member);
  } else if constexpr (std::is_same_v<T, Timestamp>) {
    return member;
  } else {
    List values;
    if constexpr (kIsVector<T>) {
      for (const auto& item : member) values.push_back(ToValue(item, binary));
    } else {
      ForEachColumn(member, [&](const char*, const auto& part, bool is_binary = false) {
        values.push_back(ToValue(part, is_binary));
      });
    }
    return values;
  }
}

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
Status RecordColumns<Record>::Read(const arrow::RecordBatch& batch, std::vector<Record>& out) {
  const arrow::StructArray records(arrow::struct_(batch.schema()->fields()), batch.num_rows(),
                                   batch.columns());
  for (int64_t row = 0; row < records.length(); ++row) {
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
