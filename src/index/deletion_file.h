#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "encoding/bitmap.h"
#include "metadata/table_context.h"

namespace headrace {

/// Where the deletion vector of one data file is: some bytes of an index file.
struct DeletionVectorPlace {
  std::string path;
  int32_t offset;
  int32_t length;
};

/// The positions of the deleted rows of a data file that has `row_count` rows.
Result<Bitmap> ReadDeletionVector(const TableContext& table, const DeletionVectorPlace& place,
                                  int64_t row_count);

/// Where the deletion vector of each data file is, as some entries of an index manifest say.
class DeletionVectorPlaces {
 public:
  DeletionVectorPlaces() = default;
  /// Keeps the entries that have deletion vectors.
  explicit DeletionVectorPlaces(std::vector<IndexEntry> indexes);

  /// Nothing if the data file of that name, in that partition, has no vector.
  std::optional<DeletionVectorPlace> Of(const TableContext& table, const List& partition,
                                        std::string_view file_name) const;

 private:
  struct Range {
    size_t index;
    int32_t offset;
    int32_t length;
  };
  std::vector<IndexEntry> indexes_;
  std::map<std::string, Range, std::less<>> ranges_;  // By the name of the data file.
};

}  // namespace headrace
