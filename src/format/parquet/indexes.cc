#include "format/parquet/indexes.h"

#include <utility>

#include <parquet/metadata.h>

#include "base/bytes.h"

namespace headrace {

void ChunkIndexes::Add(parquet::ColumnChunkId chunk, std::string_view index) {
  if (index.empty()) return;
  places_.Push({chunk, {waiting_bytes(), static_cast<int32_t>(index.size())}});
  waiting_.Append(AsBytes(index), index.size());
}

ByteVector ChunkIndexes::TakeFor(int64_t offset) {
  for (; taken_count_ < places_.size(); ++taken_count_)
    places_[taken_count_].location.offset += offset;
  return std::move(waiting_);
}

void ChunkIndexes::Locate(parquet::FileMetaDataBuilder& footer) const {
  parquet::IndexLocations locations;
  for (const Place& place : places_.span()) locations.emplace_back(place.chunk, place.location);
  footer.SetIndexLocations(kind_, locations);
}

}  // namespace headrace
