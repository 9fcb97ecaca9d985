#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/type_fwd.h>

#include "format/parquet/column_index.h"
#include "format/parquet/layout.h"
#include "format/parquet/leaf_settings.h"
#include "format/parquet/page.h"
#include "format/parquet/settings.h"
#include "format/parquet/value_encoder.h"
#include "headrace/data_file.h"

namespace parquet {
class ColumnChunkMetaDataBuilder;
}

namespace headrace {

/// The bytes that are next in a file, in pieces that lie elsewhere.
struct FilePieces {
  void Add(std::string_view piece) {
    pieces.Push(piece);
    end += std::ssize(piece);
  }

  PodVector<std::string_view> pieces = {};
  int64_t end = 0;  ///< The offset in the file that follows them.
};

/// What a column chunk leaves for its file to write. An index that it lacks is empty.
struct WrittenChunk {
  int64_t uncompressed_bytes = 0;
  std::string column_index = {};
  std::string offset_index = {};
  std::string bloom_filter = {};
};

/// One leaf of a file. It encodes rows into drafts, and is given each back once it is compressed.
/// The leaves of a file share nothing, so they can be encoded side by side.
class ColumnWriter {
 public:
  /// All must outlive the writer.
  ColumnWriter(const Leaf& leaf, const LeafSettings& leaf_settings,
               const ParquetSettings& settings);

  /// Drafts version 1 data pages that begin and end on row boundaries.
  Status Append(const arrow::RecordBatch& batch);

  /// Drafts the nulls that are still waiting, and the dictionary.
  Status EndChunk();

  std::vector<PageDraft> TakeDrafts() { return std::exchange(drafts_, {}); }
  /// Pages must come back in the order of their drafts.
  void Keep(const ParquetPage& page);

  /// Adds the column chunk to `out`. Call it after EndChunk, once all pages are back. May throw.
  WrittenChunk WriteChunk(FilePieces& out, parquet::ColumnChunkMetaDataBuilder& metadata);

  /// Exact statistics of all written chunks. Of use only for a leaf that is a whole column.
  ColumnStats stats() const;

  /// The size of the column chunk that is not yet written, without its drafts.
  int64_t size_bytes() const { return page_bytes_ + values_->dictionary_bytes(); }
  int64_t memory_bytes() const;

 private:
  // Pages whose levels are encoded, and whose values are yet to be.
  struct OpenPages {
    std::vector<OpenPage> contents;
    std::vector<ParquetPage> pages;
    PodVector<Run> values;
  };

  Status PutNulls(bool is_last);
  Run NextPageRows(const LeafView& view, Run rest) const;
  Status Open(Levels levels, int64_t row_count, OpenPages& open);
  /// If `values` is null, the pages have only nulls and are plain.
  Status Close(OpenPages open, const arrow::ArrayData* values);
  void WritePages(FilePieces& out, parquet::ColumnChunkMetaDataBuilder& metadata,
                  WrittenChunk& chunk) const;

  const Leaf* leaf_;
  const LeafSettings* leaf_settings_;
  const ParquetSettings* settings_;
  std::unique_ptr<ValueEncoder> values_;
  ColumnIndexDraft column_index_;
  std::vector<PageDraft> drafts_;
  bool chunk_has_pages_ = false;
  ChunkSummary summary_;  // Is set by EndChunk.
  PodVector<ParquetPage> pages_;
  std::optional<ParquetPage> dictionary_;
  int64_t page_bytes_ = 0;
  // Rows of nothing but nulls are only counted, so that small batches of them make full pages.
  int64_t waiting_nulls_ = 0;
  uint8_t level_of_nulls_ = 0;
  int64_t chunk_null_count_ = 0;
  int64_t file_null_count_ = 0;
};

}  // namespace headrace
