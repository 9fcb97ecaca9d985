#include "index/deletion_file.h"

#include <algorithm>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "base/error.h"
#include "index/deletion_vector.h"
#include "metadata/stored_paths.h"

namespace headrace {

Result<Bitmap> ReadDeletionVector(const TableContext& table, const DeletionVectorPlace& place,
                                  int64_t row_count) {
  ARROW_ASSIGN_OR_RAISE(const std::string path, ResolveStoredPath(table, place.path));
  ARROW_ASSIGN_OR_RAISE(const auto file, table.storage().Open(path));
  // The length that a manifest gives takes in the frame of a 64-bit vector, but not of the other.
  ARROW_ASSIGN_OR_RAISE(const auto block,
                        file->ReadAt(std::max(place.offset, 0),
                                     int64_t{std::max(place.length, 0)} + kDeletionFrameBytes));
  return Annotate(DecodeDeletionVector(std::string_view(*block), row_count), path);
}

DeletionVectorPlaces::DeletionVectorPlaces(std::vector<IndexEntry> indexes) {
  for (IndexEntry& index : indexes) {
    if (!index.deletion_ranges) continue;
    for (const std::optional<DeletionRange>& range : *index.deletion_ranges) {
      if (range) ranges_[range->data_file_name] = {indexes_.size(), range->offset, range->length};
    }
    indexes_.push_back(std::move(index));
  }
}

std::optional<DeletionVectorPlace> DeletionVectorPlaces::Of(const TableContext& table,
                                                            const List& partition,
                                                            std::string_view file_name) const {
  const auto found = ranges_.find(file_name);
  if (found == ranges_.end()) return std::nullopt;
  const Range& range = found->second;
  return DeletionVectorPlace{table.IndexPath(partition, indexes_[range.index]), range.offset,
                             range.length};
}

}  // namespace headrace
