// What a Parquet file holds beside its pages, so that a reader can skip some. The footer says where
// each of these is:
//
//   "PAR1"
//   each row group:  its column chunks, then their bloom filters
//   the column index of each chunk:  the bounds and null count of each page
//   the offset index of each chunk:  the place, size and first row of each page
//   the footer
//
// The two together are the page index. It stays in memory until the file ends, so that a reader
// gets all of it in one request.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <arrow/io/memory.h>
#include <parquet/exception.h>
#include <parquet/index_location.h>

#include "base/memory.h"
#include "base/pod_vector.h"
#include "headrace/error.h"

namespace parquet {
class FileMetaDataBuilder;
}

namespace headrace {

/// The bytes that libparquet writes for an index. May throw.
template <typename Index>
std::string Serialized(const Index& index) {
  PARQUET_ASSIGN_OR_THROW(const auto stream,
                          arrow::io::BufferOutputStream::Create(256, DataPool()));
  index.WriteTo(stream.get());
  PARQUET_ASSIGN_OR_THROW(const auto bytes, stream->Finish());
  return bytes->ToString();
}

/// The indexes of one kind, of all column chunks of a file.
class ChunkIndexes {
 public:
  explicit ChunkIndexes(parquet::IndexKind kind) : kind_(kind) {}

  /// Keeps a chunk's index until the next TakeFor. An empty one is none.
  void Add(parquet::ColumnChunkId chunk, std::string_view index);

  /// Gives up the indexes that are waiting, which the file is to hold from `offset` on.
  ByteVector TakeFor(int64_t offset);

  /// Tells the footer where they are. Call it after the last TakeFor. May throw.
  void Locate(parquet::FileMetaDataBuilder& footer) const;

  int64_t waiting_bytes() const { return std::ssize(waiting_); }
  int64_t memory_bytes() const { return waiting_.memory_bytes() + places_.memory_bytes(); }

 private:
  struct Place {
    parquet::ColumnChunkId chunk;
    parquet::IndexLocation location;  // Its offset is in `waiting_` until it is taken.
  };

  parquet::IndexKind kind_;
  ByteVector waiting_;
  PodVector<Place> places_;
  size_t taken_count_ = 0;
};

}  // namespace headrace
