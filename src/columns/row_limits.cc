#include "columns/row_limits.h"

#include <array>
#include <map>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/data_size.h"

namespace headrace {
namespace {

const DataType* FindType(const DataType& type, const std::function<bool(const DataType&)>& test) {
  if (test(type)) return &type;
  for (const DataField& child : type.children()) {
    if (const DataType* found = FindType(child.type, test)) return found;
  }
  return nullptr;
}

int64_t LowestLimit(const std::vector<RowLimits>& limits) {
  return std::ranges::min_element(limits, {}, &RowLimits::max_row_bytes)->max_row_bytes;
}

Status CheckCellSizes(const std::function<int64_t(size_t)>& bytes_of,
                      const std::vector<RowLimits>& limits, int64_t row_number) {
  std::map<int64_t, int64_t> bytes_by_limit;
  for (size_t i = 0; i < limits.size(); ++i) bytes_by_limit[limits[i].max_row_bytes] += bytes_of(i);
  int64_t total_bytes = 0;
  for (const auto& [max_bytes, size_bytes] : bytes_by_limit) {
    total_bytes += size_bytes;
    if (total_bytes > max_bytes) {
      return Error(ErrorKind::kInvalidData,
                   "row {} is larger than {} MiB, the limit for this file format", row_number,
                   max_bytes >> 20);
    }
  }
  return Status::OK();
}

}  // namespace

Status CheckRowSizes(const arrow::RecordBatch& rows, const std::vector<RowLimits>& limits,
                     int64_t row_number) {
  if (DataBytes(rows, 0, rows.num_rows()) <= LowestLimit(limits)) return Status::OK();
  for (int64_t row = 0; row < rows.num_rows(); ++row) {
    const auto bytes_of = [&](size_t i) { return DataBytes(*rows.column_data()[i], row, row + 1); };
    ARROW_RETURN_NOT_OK(CheckCellSizes(bytes_of, limits, row_number + row));
  }
  return Status::OK();
}

Status CheckRowSize(const List& row, const std::vector<RowLimits>& limits, int64_t row_number) {
  int64_t total_bytes = 0;
  for (const Value& value : row) total_bytes += DataBytes(value);
  if (total_bytes <= LowestLimit(limits)) return Status::OK();
  return CheckCellSizes([&](size_t i) { return DataBytes(row[i]); }, limits, row_number);
}

RowLimits RowLimits::And(const RowLimits& other) const {
  RowLimits both = {std::min(max_row_bytes, other.max_row_bytes), watched_kinds};
  std::ranges::copy(other.watched_kinds, std::back_inserter(both.watched_kinds));
  if (both.watched_kinds.empty()) return both;
  both.check_values = [parts = std::array{*this, other}](const arrow::ArrayData& array,
                                                         const DataType& type, Runs runs) {
    for (const RowLimits& part : parts) {
      if (std::ranges::count(part.watched_kinds, type.kind()) > 0)
        ARROW_RETURN_NOT_OK(part.check_values(array, type, runs));
    }
    return Status::OK();
  };
  return both;
}

bool RowLimits::Watches(const DataType& type) const {
  return std::ranges::any_of(watched_kinds,
                             [&](TypeKind kind) { return ContainsKind(type, kind); });
}

Status RowLimits::CheckColumn(const arrow::Array& column, const DataType& type) const {
  if (!Watches(type)) return Status::OK();
  const Run all = {0, column.length()};
  return VisitNested(*column.data(), type, {&all, 1},
                     [&](const arrow::ArrayData& array, const DataType& part, Runs runs) {
                       return std::ranges::count(watched_kinds, part.kind()) > 0
                                  ? check_values(array, part, runs)
                                  : Status::OK();
                     });
}

Status RefuseTypes(const std::vector<DataField>& fields, std::string_view format,
                   const std::function<bool(const DataType&)>& is_refused) {
  for (const DataField& field : fields) {
    if (const DataType* type = FindType(field.type, is_refused)) {
      return Error(ErrorKind::kUnsupported, "column {}: the format {} cannot hold {}",
                   Quote(field.name), format, type->WithNullable(true).ToString());
    }
  }
  return Status::OK();
}

}  // namespace headrace
