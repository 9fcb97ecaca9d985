// A load that has a commit user stores its position in the input as each commit's identifier:
//
//   bits 24 to 62   how many records are behind it, whether written, rejected or without effect
//   bits 0 to 23    the low bits of the CRC-32 of those records, each followed by a line feed
//
// So identifiers rise, and the position is as atomic and as lasting as any stream's identifier.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "metadata/table_context.h"

namespace headrace {

class InputPosition {
 public:
  /// The position of the user's last commit, or the start if it has made none.
  static Result<InputPosition> LastOf(const TableContext& table, const std::string& commit_user);

  /// Moves past a record. How its line ends does not count.
  Status Pass(std::string_view record);

  int64_t record_count() const { return record_count_; }
  int64_t identifier() const;

 private:
  int64_t record_count_ = 0;
  uint32_t checksum_ = 0;
};

}  // namespace headrace
