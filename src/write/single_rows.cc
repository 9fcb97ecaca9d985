#include "write/single_rows.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/coerce.h"
#include "columns/data_size.h"
#include "encoding/blob_value.h"

namespace headrace {

Status CheckInWriteType(const WriteRequest& request, const std::string& column) {
  if (!request.write_type || std::ranges::count(*request.write_type, column) > 0)
    return Status::OK();
  return Error(ErrorKind::kInvalidData, "column {} is not in the write type", Quote(column));
}

SingleRows::SingleRows(const TableContext& table, RoutingWriter& files,
                       const DefaultValues& defaults, const RowKinds& kinds,
                       const KeyNormalizer& keys, const WriteRequest& request)
    : files_(&files),
      defaults_(&defaults),
      kinds_(&kinds),
      keys_(&keys),
      request_(&request),
      row_type_(DataType::Row(table.schema.fields)),
      has_blobs_(ContainsKind(table.schema.fields, TypeKind::kBlob)),
      is_partitioned_(!table.schema.partition_keys.empty()),
      limits_(files.limits()),
      lowest_max_row_bytes_(
          std::ranges::min_element(limits_, {}, &RowLimits::max_row_bytes)->max_row_bytes),
      builder_(files.fields()) {
  for (size_t i = 0; i < table.schema.fields.size(); ++i) {
    if (limits_[i].Watches(table.schema.fields[i].type)) watched_columns_.push_back(i);
  }
}

Result<bool> SingleRows::Check(Value& row, RowKind kind) {
  const auto in_row = [&](const Status& refusal) {
    return Annotate(refusal, Format("row {}", total_count_));
  };
  if (const Status refusal = CatchExceptions([&] { return CheckValues(row); }); !refusal.ok())
    return in_row(refusal);
  List& values = std::get<List>(row);
  checked_bytes_ = DataBytes(row);
  if (checked_bytes_ > lowest_max_row_bytes_)
    ARROW_RETURN_NOT_OK(CheckRowSize(values, limits_, total_count_));

  const Result<std::optional<RowKind>> taken = kinds_->KindOfRow(values, kind);
  if (!taken.ok()) return in_row(taken.status());
  const std::optional<RowKind> stored_kind = *taken;
  if (stored_kind && files_->rules() != nullptr) {
    values.emplace_back(int64_t{static_cast<uint8_t>(*stored_kind)});
    checked_bytes_ += DataBytes(values.back());
  }
  return stored_kind.has_value();
}

// Checks a row against the write type, and turns a row given by position into one given by name.
Status SingleRows::FitToWriteType(Value& row) const {
  if (!request_->write_type) return Status::OK();
  const std::vector<std::string>& names = *request_->write_type;
  if (auto* values = std::get_if<List>(&row)) {
    if (values->size() != names.size()) {
      return Error(ErrorKind::kInvalidData,
                   "the row has {} values for the {} columns of the write type", values->size(),
                   names.size());
    }
    row = Entries{{names.begin(), names.end()}, std::move(*values)};
  } else if (const auto* entries = std::get_if<Entries>(&row)) {
    for (const Value& key : entries->keys) {
      if (const auto* name = std::get_if<std::string>(&key))
        ARROW_RETURN_NOT_OK(CheckInWriteType(*request_, *name));
    }
  }
  return Status::OK();
}

Status SingleRows::CheckValues(Value& row) {
  ARROW_RETURN_NOT_OK(FitToWriteType(row));
  ARROW_RETURN_NOT_OK(defaults_->CompleteRow(row));
  ARROW_RETURN_NOT_OK(CoerceRow(row, row_type_));
  List& values = std::get<List>(row);
  ARROW_RETURN_NOT_OK(defaults_->FillRow(values));
  for (const size_t i : watched_columns_) {
    const DataField& field = row_type_.children()[i];
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr cell, ArrayOfValues(List(1, values[i]), field.type));
    if (const Status refusal = limits_[i].CheckColumn(*cell, field.type); !refusal.ok())
      return Annotate(refusal, "column " + Quote(field.name));
  }
  ARROW_RETURN_NOT_OK(keys_->NormalizeRow(values));
  return CheckRoute(values);
}

Status SingleRows::CheckRoute(const List& values) {
  if (request_->shard) {
    RowBuilder builder(row_type_.children());
    ARROW_RETURN_NOT_OK(builder.Append(values));
    ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, builder.Finish());
    ARROW_RETURN_NOT_OK(files_->router().CheckIsOurs(*batch, total_count_));
  }
  // The router judges each partition once, and an earlier row has shown that it takes the only one.
  if (!is_partitioned_ && total_count_ > 0) return Status::OK();
  return files_->router().CheckRow(values);
}

Status SingleRows::Add(const Value& row) {
  constexpr int64_t kRowsPerBatch = 4096;
  ++total_count_;
  gathered_bytes_ += checked_bytes_;
  ARROW_RETURN_NOT_OK(builder_.Append(std::get<List>(row)));
  is_due_ = builder_.row_count() >= kRowsPerBatch ||
            gathered_bytes_ >= files_->settings().budget.chunk_bytes() ||
            (has_blobs_ && (request_->consumer || HasDescriptor(row)));
  return Status::OK();
}

Result<RoutedBatch> SingleRows::Take() {
  gathered_bytes_ = 0;
  is_due_ = false;
  ARROW_ASSIGN_OR_RAISE(BatchPtr rows, builder_.Finish());
  ARROW_ASSIGN_OR_RAISE(Routes routes, files_->router().Route(*rows, 0));
  return RoutedBatch{std::move(rows), std::move(routes)};
}

}  // namespace headrace
