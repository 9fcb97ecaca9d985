#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "encoding/bitmap.h"
#include "format/file_writer.h"
#include "index/deletion_file.h"
#include "metadata/bucket_change.h"

namespace headrace {

/// The deletion vectors in some index files of one bucket, while a compaction or an edit changes
/// them. If any changes, one new file replaces all of those:
///
///   01, and then a block for each data file, as deletion_vector.h describes it
class BucketDeletions {
 public:
  /// `indexes` are entries of deletion vectors, and `files` the bucket's live data files. With a
  /// primary key or fixed buckets Java expects one index file, so `indexes` must be all that it
  /// has.
  static Result<BucketDeletions> Read(const TableContext& table, const List& partition,
                                      std::vector<IndexEntry> indexes, const EntryViews& files);

  /// Where the vectors were stored before any change.
  const DeletionVectorPlaces& stored() const { return stored_; }
  /// The deleted rows of a data file, or null if it has none.
  const Bitmap* VectorOf(const std::string& file_name) const;

  /// Takes rising positions, at least one.
  Status Delete(const std::string& file_name, std::span<const int64_t> positions);
  /// Gives a data file a vector that is not empty, in place of any that it has.
  Status Set(const std::string& file_name, Bitmap rows);

  /// Drops the vector of a data file that is rewritten.
  void Forget(const std::string& file_name);

  /// If any vector has changed, makes `change` replace the bucket's index. Returns the new index
  /// file, if there is one.
  Result<std::optional<WrittenFile>> Write(std::string index_name, bool has_64_bits,
                                           BucketChange& change);

 private:
  std::vector<IndexEntry> indexes_;
  DeletionVectorPlaces stored_;
  std::map<std::string, Bitmap> vectors_;  // By the name of the data file.
  bool has_changed_ = false;
};

}  // namespace headrace
