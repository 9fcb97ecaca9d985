#pragma once

#include <cstddef>
#include <string>

#include "ingest/changes/change_event.h"

namespace headrace {

/// The most bytes in a decimal, and the most places by which its scale may move the point.
inline constexpr int32_t kMaxEncodedDecimalSize = 1000;

/// Respells the values of events as any JSON file would have them: ISO dates and times, numbers in
/// digits, and bytes in hexadecimal. The parser of such files then checks that each fits its
/// column.
class ValueDecoder {
 public:
  /// The result may point into this decoder. A CapacityError says that it holds too much.
  Result<Cell> Decode(const Cell& cell, const EventColumn& source, const DataType& target);

 private:
  Result<Cell> DecodeUnstated(const Cell& cell, const DataType& target);
  Result<Cell> DecodeDecimal(const Cell& cell, int32_t scale);
  Result<Cell> DecodeVariableDecimal(const Cell& cell);
  Result<Cell> DecodeBytes(const Cell& cell, const EventColumn& source, const DataType& target);
  Result<Cell> DecodeLabels(const Cell& cell, const EventColumn& source);
  Result<Cell> DecodeNested(const Cell& cell, const EventColumn& source, const DataType& target);
  Result<Cell> Keep(Cell::Kind kind, std::string text);

  Unescaped texts_;
  size_t size_bytes_ = 0;
};

}  // namespace headrace
