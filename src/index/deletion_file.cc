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

}  // namespace headrace
