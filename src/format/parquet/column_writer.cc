#include "format/parquet/column_writer.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <parquet/metadata.h>
#include <parquet/page_index.h>
#include <parquet/statistics.h>

#include "base/error.h"
#include "columns/data_size.h"
#include "format/parquet/indexes.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

using parquet::Encoding;

// A page of nulls has no data to limit it, yet its levels take memory when it is read.
constexpr int64_t kMaxNullsInPage = int64_t{1} << 20;

// Bounds in the footer must be exact or absent, and long ones would bloat it.
constexpr size_t kMaxFooterBoundBytes = 4096;

// Page headers hold sizes in 32 bits, and compression may add a little.
constexpr size_t kMaxPageBytes = size_t{7} << 28;

Status TooLargeForAPage(size_t size_bytes) {
  return Error(ErrorKind::kUnsupported, "a value of {} bytes is too large for a Parquet page",
               size_bytes);
}

}  // namespace

ColumnWriter::ColumnWriter(const Leaf& leaf, const LeafSettings& leaf_settings,
                           const ParquetSettings& settings)
    : leaf_(&leaf),
      leaf_settings_(&leaf_settings),
      settings_(&settings),
      values_(ValueEncoder::Make(leaf.type, leaf_settings)),
      column_index_(IsText(leaf.type.kind()), settings.skipping.max_bound_bytes) {}

Status ColumnWriter::Append(const arrow::RecordBatch& batch) {
  const LeafView view(batch, *leaf_);
  const std::optional<uint8_t> level_of_nulls = view.LevelOfNulls();
  if (level_of_nulls != level_of_nulls_) ARROW_RETURN_NOT_OK(PutNulls(/*is_last=*/false));
  if (level_of_nulls) {
    level_of_nulls_ = *level_of_nulls;
    waiting_nulls_ += batch.num_rows();
    return Status::OK();
  }

  // Values are encoded for as many pages at once as would fit in one of the full size.
  OpenPages open;
  int64_t first_open_row = 0;
  for (Run rows = {0, 0}; rows.end < batch.num_rows();) {
    rows = NextPageRows(view, {rows.end, batch.num_rows()});
    if (!open.pages.empty() && view.BytesOf({first_open_row, rows.end}) > settings_->page_bytes) {
      ARROW_RETURN_NOT_OK(Close(std::exchange(open, {}), &view.values()));
      first_open_row = rows.begin;
    }
    ARROW_RETURN_NOT_OK(Open(view.Flatten(rows), rows.size(), open));
  }
  return Close(std::move(open), &view.values());
}

// Pages of one size compress better than full ones and a scrap.
Run ColumnWriter::NextPageRows(const LeafView& view, Run rest) const {
  const auto page_count = [](int64_t total, int64_t limit) { return 1 + ((total - 1) / limit); };
  const int64_t rows_left = rest.end - rest.begin;
  const int64_t bytes_left = view.BytesOf(rest);
  const int64_t max_rows = page_count(rows_left, page_count(rows_left, settings_->max_page_rows));
  const int64_t max_bytes = bytes_left / page_count(bytes_left, leaf_settings_->page_bytes);
  return {rest.begin,
          FirstEndReaching(rest.begin, rest.begin + max_rows, max_bytes,
                           [&](int64_t end) { return view.BytesOf({rest.begin, end}); })};
}

// Only a chunk that has no other page does without a dictionary, since readers take a plain page
// for the end of one.
Status ColumnWriter::PutNulls(bool is_last) {
  if (waiting_nulls_ == 0) return Status::OK();
  OpenPages open;
  while (waiting_nulls_ > 0) {
    const int64_t count = std::min({waiting_nulls_, settings_->max_page_rows, kMaxNullsInPage});
    ARROW_RETURN_NOT_OK(Open(Levels::OfNulls(*leaf_, level_of_nulls_, count), count, open));
    waiting_nulls_ -= count;
  }
  const arrow::ArrayData no_values;
  return Close(std::move(open), is_last && !chunk_has_pages_ ? nullptr : &no_values);
}

Status ColumnWriter::Open(Levels levels, int64_t row_count, OpenPages& open) {
  if (levels.count > std::numeric_limits<int32_t>::max()) return TooLargeForAPage(levels.count);
  open.contents.push_back({.value_count = levels.value_count,
                           .bytes = std::move(levels.bytes),
                           .repeats = std::move(levels.repeats)});
  open.pages.push_back(
      {{.value_count = static_cast<int32_t>(levels.count)}, static_cast<int32_t>(row_count)});
  open.values.Append(levels.values.data(), levels.values.size());
  chunk_null_count_ += levels.count - levels.value_count;
  return Status::OK();
}

Status ColumnWriter::Close(OpenPages open, const arrow::ArrayData* values) {
  const bool has_indices =
      values != nullptr &&
      values_->EncodePages(*values, open.values.span(), chunk_null_count_, open.contents);
  for (size_t i = 0; i < open.pages.size(); ++i) {
    ParquetPage& page = open.pages[i];
    OpenPage& content = open.contents[i];
    if (content.bytes.size() > kMaxPageBytes) return TooLargeForAPage(content.bytes.size());
    if (has_indices) page.header.encoding = Encoding::RLE_DICTIONARY;
    if (leaf_settings_->has_column_index) {
      column_index_.AddPage(content.value_count, page.header.value_count - content.value_count,
                            std::move(content.bounds));
    }
    drafts_.push_back({page, std::move(content.bytes)});
    chunk_has_pages_ = true;
  }
  return Status::OK();
}

Status ColumnWriter::EndChunk() {
  ARROW_RETURN_NOT_OK(PutNulls(/*is_last=*/true));
  summary_ = values_->FinishChunk();
  if (summary_.dictionary) {
    const PageHeader header = {.is_dictionary = true, .value_count = summary_.dictionary_size};
    drafts_.push_back({{header}, *std::exchange(summary_.dictionary, std::nullopt)});
  }
  return Status::OK();
}

void ColumnWriter::Keep(const ParquetPage& page) {
  page_bytes_ += std::ssize(page.bytes);
  if (page.header.is_dictionary) {
    dictionary_ = page;
  } else {
    pages_.Push(page);
  }
}

WrittenChunk ColumnWriter::WriteChunk(FilePieces& out,
                                      parquet::ColumnChunkMetaDataBuilder& metadata) {
  ChunkSummary summary = std::exchange(summary_, {});
  parquet::EncodedStatistics statistics;
  statistics.set_null_count(chunk_null_count_);
  statistics.set_is_signed(metadata.descr()->sort_order() == parquet::SortOrder::SIGNED);
  if (auto& bounds = summary.bounds;
      bounds && bounds->min.size() + bounds->max.size() <= kMaxFooterBoundBytes) {
    statistics.set_min(std::move(bounds->min)).set_max(std::move(bounds->max));
  }
  metadata.SetStatistics(statistics);

  WrittenChunk chunk = {.bloom_filter = std::move(summary.bloom_filter)};
  WritePages(out, metadata, chunk);
  if (leaf_settings_->has_column_index)
    chunk.column_index = column_index_.Finish(*metadata.descr());

  chunk_has_pages_ = false;
  pages_ = {};
  dictionary_.reset();
  page_bytes_ = 0;
  file_null_count_ += std::exchange(chunk_null_count_, 0);
  return chunk;
}

void ColumnWriter::WritePages(FilePieces& out, parquet::ColumnChunkMetaDataBuilder& metadata,
                              WrittenChunk& chunk) const {
  using PageCounts = std::map<Encoding::type, int32_t>;
  const auto write = [&](const ParquetPage& page, PageCounts& counts) {
    chunk.uncompressed_bytes +=
        std::ssize(page.bytes) - page.header.compressed_bytes + page.header.uncompressed_bytes;
    ++counts[page.header.encoding];
    out.Add(page.bytes);
  };

  const int64_t start = out.end;
  const bool has_dictionary = dictionary_.has_value();
  PageCounts dictionary_counts;
  if (dictionary_) write(*dictionary_, dictionary_counts);

  const int64_t data_start = out.end;
  const auto offsets = parquet::OffsetIndexBuilder::Make();
  PageCounts data_counts;
  int64_t row_count = 0;
  int64_t value_count = 0;
  for (const ParquetPage& page : pages_.span()) {
    offsets->AddPage(out.end, static_cast<int32_t>(page.bytes.size()), row_count);
    row_count += page.row_count;
    value_count += page.header.value_count;
    write(page, data_counts);
  }
  offsets->Finish(/*final_position=*/0);
  if (settings_->skipping.has_page_index) chunk.offset_index = Serialized(*offsets);
  metadata.Finish(value_count, has_dictionary ? start : 0, /*index_page_offset=*/-1, data_start,
                  out.end - start, chunk.uncompressed_bytes, has_dictionary,
                  /*dictionary_fallback=*/has_dictionary && data_counts.contains(Encoding::PLAIN),
                  dictionary_counts, data_counts);
}

ColumnStats ColumnWriter::stats() const {
  auto [min, max] = values_->FileBounds();
  return {std::move(min), std::move(max), file_null_count_};
}

int64_t ColumnWriter::memory_bytes() const {
  return page_bytes_ + pages_.memory_bytes() + values_->memory_bytes() +
         column_index_.memory_bytes();
}

}  // namespace headrace
