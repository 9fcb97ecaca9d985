#include "index/bucket_deletions.h"

#include <limits>
#include <utility>

#include <arrow/io/interfaces.h>

#include "base/error.h"
#include "format/output_file.h"
#include "index/deletion_vector.h"

namespace headrace {
namespace {

Status CheckFitsVector(const std::string& file_name, int64_t position) {
  if (position <= std::numeric_limits<int32_t>::max()) return Status::OK();
  return Error(ErrorKind::kUnsupported, "{} has too many rows for a deletion vector", file_name);
}

}  // namespace

Result<BucketDeletions> BucketDeletions::Read(const TableContext& table, const List& partition,
                                              std::vector<IndexEntry> indexes,
                                              const EntryViews& files) {
  BucketDeletions deletions;
  deletions.stored_ = DeletionVectorPlaces(indexes);
  deletions.indexes_ = std::move(indexes);
  for (const ManifestEntry* entry : files) {
    const DataFileMeta& file = entry->file;
    if (const auto place = deletions.stored_.Of(table, partition, file.file_name)) {
      ARROW_ASSIGN_OR_RAISE(deletions.vectors_[file.file_name],
                            ReadDeletionVector(table, *place, file.row_count));
    }
  }
  return deletions;
}

const Bitmap* BucketDeletions::VectorOf(const std::string& file_name) const {
  const auto found = vectors_.find(file_name);
  return found != vectors_.end() ? &found->second : nullptr;
}

Status BucketDeletions::Delete(const std::string& file_name, std::span<const int64_t> positions) {
  ARROW_RETURN_NOT_OK(CheckFitsVector(file_name, positions.back()));
  Bitmap& rows = vectors_[file_name];
  for (const int64_t position : positions) rows.Add(position);
  has_changed_ = true;
  return Status::OK();
}

Status BucketDeletions::Set(const std::string& file_name, Bitmap rows) {
  ARROW_RETURN_NOT_OK(CheckFitsVector(file_name, rows.max()));
  vectors_[file_name] = std::move(rows);
  has_changed_ = true;
  return Status::OK();
}

void BucketDeletions::Forget(const std::string& file_name) {
  has_changed_ |= vectors_.erase(file_name) > 0;
}

Result<std::optional<WrittenFile>> BucketDeletions::Write(std::string index_name, bool has_64_bits,
                                                          BucketChange& change) {
  change.known_deletion_vectors = indexes_;
  change.replaces_deletion_vectors = has_changed_;
  if (!has_changed_ || vectors_.empty()) return std::nullopt;

  std::string content = "\x01";
  std::vector<std::optional<DeletionRange>> ranges;
  for (auto& [file_name, rows] : vectors_) {
    const std::string block = EncodeDeletionVector(rows, has_64_bits);
    const auto length =
        static_cast<int32_t>(block.size()) - (has_64_bits ? 0 : kDeletionFrameBytes);
    ranges.emplace_back(
        DeletionRange{file_name, static_cast<int32_t>(content.size()), length, rows.size()});
    content += block;
  }
  const Bucket& bucket = change.bucket;
  const IndexEntry& index =
      change.deletion_vectors.emplace(IndexEntry{.partition_row = bucket.partition_row,
                                                 .bucket = bucket.number,
                                                 .type = std::string(kDeletionVectorIndex),
                                                 .file_name = std::move(index_name),
                                                 .file_size_bytes = std::ssize(content),
                                                 .row_count = std::ssize(vectors_),
                                                 .deletion_ranges = std::move(ranges)});
  OutputFile file(change.table->environment.storage,
                  change.table->IndexPath(bucket.partition, index));
  ARROW_RETURN_NOT_OK(file.Finish([&](const auto& stream) { return stream->Write(content); }));
  return file.Take(0, {});
}

}  // namespace headrace
