// The options that decide where a table's rows and files are.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "headrace/error.h"
#include "headrace/schema.h"

namespace headrace {

/// How the rows of a partition are spread over buckets.
enum class BucketMode : uint8_t {
  kUnaware,    ///< An append table whose rows all go to bucket 0.
  kFixed,      ///< A hash of the bucket key chooses among a fixed number of buckets.
  kDynamic,    ///< A hash index remembers the bucket of each primary key.
  kPostponed,  ///< Each partition has its own count, and rows may wait in one more bucket.
};

/// The `bucket` option, and the one bucket, of a table whose buckets are postponed.
inline constexpr int32_t kPostponedBucket = -2;

/// Java stores the number of a dynamic bucket in 16 bits.
inline constexpr int32_t kMaxDynamicBuckets = 32'767;

/// How a postponed partition gets its real buckets.
struct PostponeOptions {
  /// How many buckets a partition gets for so many rows, which take so many bytes in files.
  int32_t BucketCountFor(int64_t row_count, int64_t size_bytes) const;
  /// The same for a load, which rounds up to a power of two as Spark does.
  int32_t BucketCountForLoad(int64_t row_count, int64_t size_bytes) const;

  bool loads_fill_real_buckets = true;  ///< `postpone.batch-write-fixed-bucket`.
  std::optional<int32_t> bucket_count = {};
  std::optional<int64_t> rows_per_bucket = {};
  int64_t bytes_per_bucket = 1;
  int32_t max_buckets_of_load = 1;
};

struct BucketOptions {
  enum class Function : uint8_t { kMurmur, kModulo, kHive };

  static Result<BucketOptions> Parse(const Schema& schema);

  int32_t count = -1;  ///< The option `bucket`. It is positive only for fixed buckets.
  Function function = Function::kMurmur;
  std::vector<std::string> key = {};  ///< If empty, the primary key chooses the bucket.

  int64_t keys_per_dynamic_bucket = 0;
  int32_t max_dynamic_buckets = kMaxDynamicBuckets;
  std::optional<int32_t> initial_dynamic_buckets = {};
  PostponeOptions postpone = {};  ///< Set only if buckets are postponed.
};

/// How the directories inside a table are named.
struct DirectoryOptions {
  static Result<DirectoryOptions> Parse(const Options& options);

  bool has_legacy_partition_names = true;
  std::string default_partition_name;  ///< For null and blank values.
  std::string data_subdirectory;       ///< Such as "/data", or empty.
};

/// Where a writer puts new data files in place of the table's own directory.
struct ExternalPathOptions {
  static Result<ExternalPathOptions> Parse(const Options& options);

  /// The paths that the strategy uses, as ResolvePath gives them.
  std::vector<std::string> roots;
  std::vector<uint32_t> weights;  ///< One for each root. Empty if the roots take turns.
  bool injects_entropy = false;
};

/// Where files may be and how their names start. Readers and maintenance ask this of old schemas
/// too, so no value is refused here.
struct FilePlaces {
  static FilePlaces Parse(const Options& options);

  /// `external_paths` as ResolvePath gives them. Refuses one that has no scheme.
  Result<std::vector<std::string>> ExternalRoots() const;

  std::string data_file_prefix;
  std::string changelog_file_prefix;
  /// The paths as they were given, whatever the strategy.
  std::vector<std::string> external_paths;
  bool uses_external_paths = false;
  std::string blob_storage_path;  ///< `blob-external-storage-path`.
};

/// Which columns are stored apart from the normal data file.
struct SidecarOptions {
  static SidecarOptions Parse(const Schema& schema);

  /// The columns whose descriptors are in the normal file.
  std::vector<std::string> descriptor_columns;
  /// The columns whose blobs are copied to external storage.
  std::vector<std::string> external_columns;
  std::vector<std::string> video_columns;
  bool has_vector_files = false;
  bool has_primary_key = false;  ///< Rows change their files, so blobs cannot lie in sidecars.
  /// A normal file that lists no write columns lacks the columns that are in vector files.
  bool omits_vectors_unlisted = false;
};

}  // namespace headrace
