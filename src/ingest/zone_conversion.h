// What LoadOptions::time_zone does to a load's columns, and to rows that come with types. Text is
// converted as it is parsed, since its cells may or may not have offsets.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/type_fwd.h>

#include "columns/conform.h"
#include "headrace/load.h"
#include "ingest/row_feed.h"
#include "types/input_zone.h"

namespace headrace {

/// `type` with a zone for each timestamp in it.
DataType WithZonedTimestamps(const DataType& type);

/// Brings the timestamps of users' rows to the table's types, with or without a zone.
class ZoneConversion {
 public:
  /// Changes nothing if the options name no zone.
  static Result<ZoneConversion> Make(const std::vector<DataField>& table,
                                     const LoadOptions& options);

  /// Messages give the first row the number `first_row_number`.
  Result<BatchPtr> Apply(const arrow::RecordBatch& rows, int64_t first_row_number) const;

 private:
  Result<ArrayPtr> Convert(const ArrayPtr& input, const DataField& field,
                           int64_t first_row_number) const;

  std::optional<InputZone> zone_;
  std::vector<DataField> columns_;  // Those that have timestamps.
};

/// Converts rows on their way to `sink`, so that a refused row is a bad row like any other.
class ZoneConvertingSink final : public RowSink {
 public:
  ZoneConvertingSink(ZoneConversion conversion, RowSink& sink)
      : conversion_(std::move(conversion)), sink_(&sink) {}

  Status Write(const arrow::RecordBatch& rows, int64_t row_number) override;
  Status OnDone(std::span<const std::string_view> records, bool are_written) override {
    return sink_->OnDone(records, are_written);
  }
  bool has_failed() const override { return sink_->has_failed(); }
  int64_t room() const override { return sink_->room(); }

 private:
  ZoneConversion conversion_;
  RowSink* sink_;
};

/// The converted rows of `stream`, which must outlive the result.
Result<std::shared_ptr<arrow::RecordBatchReader>> ConvertZones(arrow::RecordBatchReader& stream,
                                                               const std::vector<DataField>& table,
                                                               const LoadOptions& options);

}  // namespace headrace
