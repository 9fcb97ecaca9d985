#include "ingest/input_position.h"

#include <libdeflate.h>

#include <algorithm>

#include "base/error.h"
#include "commit/stream_history.h"
#include "ingest/text/cell.h"

namespace headrace {
namespace {

constexpr int kChecksumBits = 24;
constexpr uint32_t kChecksumMask = (1U << kChecksumBits) - 1;
// One more would reach the identifier of batch commits.
constexpr int64_t kMaxRecordCount = (int64_t{1} << (63 - kChecksumBits)) - 2;

}  // namespace

Result<InputPosition> InputPosition::LastOf(const TableContext& table,
                                            const std::string& commit_user) {
  InputPosition position;
  ARROW_ASSIGN_OR_RAISE(const std::optional<SnapshotFile> latest, table.LatestSnapshot());
  if (!latest) return position;
  ARROW_ASSIGN_OR_RAISE(StreamHistory history, StreamHistory::Open(table, commit_user, {}));
  ARROW_ASSIGN_OR_RAISE(const auto identifier, history.LastIdentifier(table, *latest));
  const int64_t last = std::max<int64_t>(identifier.value_or(0), 0);
  position.record_count_ = last >> kChecksumBits;
  position.checksum_ = static_cast<uint32_t>(last) & kChecksumMask;
  return position;
}

Status InputPosition::Pass(std::string_view record) {
  if (record_count_ == kMaxRecordCount)
    return Error(ErrorKind::kUnsupported, "a commit user counts at most {} records", record_count_);
  while (!record.empty() && IsLineEnd(record.back())) record.remove_suffix(1);
  if (!record.empty()) checksum_ = libdeflate_crc32(checksum_, record.data(), record.size());
  checksum_ = libdeflate_crc32(checksum_, "\n", 1);
  ++record_count_;
  return Status::OK();
}

int64_t InputPosition::identifier() const {
  return (record_count_ << kChecksumBits) | (checksum_ & kChecksumMask);
}

}  // namespace headrace
