// Spark and Hive can count the days before 1582-10-15 in the Julian calendar, and mark the file if
// they do. Paimon and Arrow count all days in the Gregorian one. Taken as it is stored, such a
// file's 0001-01-01 would become 0000-12-30.
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string_view>

#include <arrow/io/type_fwd.h>

#include "columns/conform.h"

namespace headrace {

/// How one file counts old dates and times.
class LegacyCalendar {
 public:
  /// What is done with the old values of one kind of column.
  enum class Treatment : uint8_t {
    kKeep,
    kConvert,
    kRefuse,            ///< Those before 1582-10-15, as the calendar is in doubt.
    kRefuseBefore1900,  ///< The offset of the writer's zone is in doubt.
  };

  /// From the marks of a file in the format "parquet", "orc" or "avro". Others have none.
  static Result<LegacyCalendar> Of(std::string_view format,
                                   const std::shared_ptr<arrow::io::RandomAccessFile>& file);

  /// Gives each old value the date and time that the file's writer showed for it. Refuses a value
  /// for which the file does not tell those.
  Result<BatchPtr> ToGregorian(const BatchPtr& batch) const;

  Treatment dates = Treatment::kKeep;
  Treatment zoned_timestamps = Treatment::kKeep;
  Treatment unzoned_timestamps = Treatment::kKeep;
  /// Parquet's INT96 has marks of its own. See columns/leaves.h for the numbers.
  Treatment int96_timestamps = Treatment::kKeep;
  std::set<int> int96_leaves = {};
};

}  // namespace headrace
