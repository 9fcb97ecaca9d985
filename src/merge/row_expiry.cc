#include "merge/row_expiry.h"

#include <utility>

#include "columns/array_values.h"

namespace headrace {
namespace {

// As in Java, a number counts seconds below this, and milliseconds from here on.
constexpr int64_t kFirstMillis = 1'000'000'000'000;

}  // namespace

RowExpiry::RowExpiry(const RowLifetime& lifetime, DataField field, int64_t now_millis)
    : column_(lifetime.column),
      field_(std::move(field)),
      oldest_kept_seconds_((now_millis / 1000) - lifetime.seconds) {}

// A timestamp without a zone counts as one in UTC.
bool RowExpiry::IsExpired(const Value& time) const {
  if (const auto* number = std::get_if<int64_t>(&time))
    return (*number < kFirstMillis ? *number : *number / 1000) < oldest_kept_seconds_;
  const auto* timestamp = std::get_if<Timestamp>(&time);
  return timestamp != nullptr && timestamp->millis_since_epoch / 1000 < oldest_kept_seconds_;
}

bool RowExpiry::MayApply(const Value& min, const Value& max) const {
  if (min.is_null() || max.is_null() || IsExpired(min)) return true;
  // Where both units occur, the lowest number need not be the oldest time.
  const auto* lowest = std::get_if<int64_t>(&min);
  return lowest != nullptr && *lowest < kFirstMillis && std::get<int64_t>(max) >= kFirstMillis;
}

std::vector<bool> RowExpiry::Find(const arrow::RecordBatch& records) const {
  const arrow::ArrayData& times = *records.column_data()[column_];
  std::vector<bool> is_expired(records.num_rows());
  for (int64_t row = 0; row < records.num_rows(); ++row)
    is_expired[row] = IsExpired(ValueAt(times, row, field_.type));
  return is_expired;
}

}  // namespace headrace
