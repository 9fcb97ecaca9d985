#include "ingest/input_position.h"

#include <libdeflate.h>

#include "base/error.h"
#include "commit/stream_history.h"
#include "ingest/cell.h"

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
  // The history is read once, and then says of any identifier whether it has been reached.
  int64_t last = 0;
  for (int64_t bit = int64_t{1} << 62; bit > 0; bit >>= 1) {
    ARROW_ASSIGN_OR_RAISE(const bool is_reached,
                          history.Has(last | bit, /*is_empty=*/true, table, *latest));
    if (is_reached) last |= bit;
  }
  // This fails if that commit is in doubt.
  ARROW_RETURN_NOT_OK(history.Has(last, /*is_empty=*/false, table, *latest));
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
