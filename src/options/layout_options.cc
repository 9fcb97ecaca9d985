#include "options/layout_options.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "io/environment.h"
#include "options/option_reader.h"
#include "options/option_table.h"

namespace headrace {
namespace {

constexpr std::string_view kExternalPathsKey = "data-file.external-paths";
constexpr std::string_view kStrategyKey = "data-file.external-paths.strategy";

std::vector<uint32_t> ReadWeights(OptionReader& reader, size_t root_count) {
  constexpr std::string_view kKey = "data-file.external-paths.weights";
  std::vector<uint32_t> weights;
  if (!reader.IsSet(kKey)) return weights;
  for (const std::string& text : SplitText(reader.Text(kKey), ','))
    weights.push_back(ParseNumber<uint32_t>(Trim(text)).value_or(0));
  if (weights.size() != root_count || std::ranges::count(weights, 0) > 0)
    reader.Refuse(kKey, "a positive number for each path");
  return weights;
}

void KeepRootsOfScheme(OptionReader& reader, std::vector<std::string>& roots) {
  constexpr std::string_view kKey = "data-file.external-paths.specific-fs";
  std::erase_if(roots, [scheme = AsciiLower(reader.Text(kKey))](const std::string& root) {
    return (IsLocal(root) ? "file" : root.substr(0, root.find(':'))) != scheme;
  });
  if (roots.empty()) reader.Refuse(kKey, "the scheme of one of the paths");
}

void ReadDynamicBuckets(OptionReader& reader, BucketOptions& buckets) {
  constexpr std::string_view kMaxKey = "dynamic-bucket.max-buckets";
  constexpr std::string_view kInitialKey = "dynamic-bucket.initial-buckets";
  const auto max_count = static_cast<int32_t>(reader.Integer(kMaxKey, -1, kMaxDynamicBuckets + 1));
  if (max_count == 0) reader.Refuse(kMaxKey, "-1 or positive");
  if (max_count > 0) buckets.max_dynamic_buckets = std::min(max_count, kMaxDynamicBuckets);
  buckets.keys_per_dynamic_bucket =
      reader.Integer("dynamic-bucket.target-row-num", 1, OptionReader::kMaxLong);
  if (reader.IsSet(kInitialKey))
    buckets.initial_dynamic_buckets = static_cast<int32_t>(reader.Integer(kInitialKey, 1));
}

PostponeOptions ReadPostpone(OptionReader& reader) {
  constexpr std::string_view kCountKey = "postpone.default-bucket-num";
  constexpr std::string_view kRowsKey = "postpone.target-row-num-per-bucket";
  PostponeOptions postpone = {
      .loads_fill_real_buckets = reader.Flag("postpone.batch-write-fixed-bucket"),
      .bytes_per_bucket = reader.SizeBytes("postpone.target-size-per-bucket"),
      .max_buckets_of_load = static_cast<int32_t>(
          reader.Integer("postpone.batch-write-fixed-bucket.max-parallelism", 1))};
  if (reader.IsSet(kCountKey))
    postpone.bucket_count = static_cast<int32_t>(reader.Integer(kCountKey, 1));
  if (reader.IsSet(kRowsKey))
    postpone.rows_per_bucket = reader.Integer(kRowsKey, 1, OptionReader::kMaxLong);
  return postpone;
}

}  // namespace

int32_t PostponeOptions::BucketCountFor(int64_t row_count, int64_t size_bytes) const {
  if (bucket_count) return *bucket_count;
  const int64_t amount = std::max<int64_t>(rows_per_bucket ? row_count : size_bytes, 1);
  const int64_t needed = ((amount - 1) / rows_per_bucket.value_or(bytes_per_bucket)) + 1;
  return static_cast<int32_t>(std::min(needed, OptionReader::kMaxInt));
}

int32_t PostponeOptions::BucketCountForLoad(int64_t row_count, int64_t size_bytes) const {
  if (bucket_count) return *bucket_count;
  const uint64_t rounded = std::bit_ceil<uint64_t>(BucketCountFor(row_count, size_bytes));
  return static_cast<int32_t>(std::min<uint64_t>(rounded, max_buckets_of_load));
}

Result<BucketOptions> BucketOptions::Parse(const Schema& schema) {
  using enum Function;
  const bool has_primary_key = !schema.primary_keys.empty();
  OptionReader reader(schema.options);
  BucketOptions buckets;
  buckets.count =
      static_cast<int32_t>(reader.Integer("bucket", has_primary_key ? kPostponedBucket : -1));
  buckets.function = reader.Choice<Function>(
      "bucket-function.type", {{"default", kMurmur}, {"mod", kModulo}, {"hive", kHive}});
  // Java does not trim the names in this list.
  if (const std::string key = reader.Text("bucket-key"); !Trim(key).empty())
    buckets.key = SplitText(key, ',');

  if (buckets.count == 0) reader.Refuse("bucket", "-1 or positive");
  if (buckets.count == -1 && reader.IsSet("bucket-key"))
    reader.Refuse("bucket", "positive, as 'bucket-key' is set");
  if (buckets.count > 0 && buckets.key.empty() && !has_primary_key)
    reader.Refuse("bucket-key", "one or more columns, as 'bucket' is positive");
  ReadDynamicBuckets(reader, buckets);
  if (buckets.count == kPostponedBucket) buckets.postpone = ReadPostpone(reader);
  return reader.Checked(std::move(buckets));
}

Result<DirectoryOptions> DirectoryOptions::Parse(const Options& options) {
  OptionReader reader(options);
  DirectoryOptions directories;
  directories.has_legacy_partition_names = reader.Flag("partition.legacy-name");
  directories.default_partition_name = reader.Text("partition.default-name");
  if (directories.default_partition_name.empty()) reader.Refuse("partition.default-name", "a name");

  const std::string subdirectory = reader.Text("data-file.path-directory");
  for (const std::string& name : SplitText(subdirectory, '/')) {
    if (name == ".." || subdirectory.starts_with('/') ||
        name.find_first_of(std::string_view(":\0", 2)) != std::string::npos) {
      reader.Refuse("data-file.path-directory", "a relative path inside the table");
    }
    if (!name.empty() && name != ".") directories.data_subdirectory += "/" + name;
  }
  return reader.Checked(std::move(directories));
}

Result<ExternalPathOptions> ExternalPathOptions::Parse(const Options& options) {
  enum class Strategy : uint8_t { kNone, kRoundRobin, kSpecific, kWeighted, kEntropy };
  using enum Strategy;
  OptionReader reader(options);
  ExternalPathOptions paths;
  const auto strategy = reader.Choice<Strategy>(kStrategyKey, {{"none", kNone},
                                                               {"round-robin", kRoundRobin},
                                                               {"specific-fs", kSpecific},
                                                               {"weight-robin", kWeighted},
                                                               {"entropy-inject", kEntropy}});
  if (strategy == kNone) return reader.Checked(std::move(paths));

  ARROW_ASSIGN_OR_RAISE(paths.roots, FilePlaces::Parse(options).ExternalRoots());
  if (paths.roots.empty()) reader.Refuse(kExternalPathsKey, "set for its strategy");
  if (strategy == kSpecific) KeepRootsOfScheme(reader, paths.roots);
  if (strategy == kWeighted) paths.weights = ReadWeights(reader, paths.roots.size());
  paths.injects_entropy = strategy == kEntropy;
  return reader.Checked(std::move(paths));
}

FilePlaces FilePlaces::Parse(const Options& options) {
  const OptionReader reader(options);
  return {.data_file_prefix = reader.Text("data-file.prefix"),
          .changelog_file_prefix = reader.Text("changelog-file.prefix"),
          .external_paths = reader.Items(kExternalPathsKey),
          .uses_external_paths = SettingOf(options, kStrategyKey) != "none",
          .blob_storage_path = reader.Text("blob-external-storage-path")};
}

Result<std::vector<std::string>> FilePlaces::ExternalRoots() const {
  std::vector<std::string> roots;
  for (const std::string& uri : external_paths) {
    if (IsLocal(uri) || !IsAbsolute(uri)) {
      return Error(ErrorKind::kInvalidArgument, "option {}: {} lacks a scheme, such as file://",
                   Quote(kExternalPathsKey), Quote(uri));
    }
    ARROW_ASSIGN_OR_RAISE(roots.emplace_back(),
                          Annotate(ResolvePath(uri), "option " + Quote(kExternalPathsKey)));
  }
  return roots;
}

SidecarOptions SidecarOptions::Parse(const Schema& schema) {
  const Options& options = schema.options;
  OptionReader reader(options);
  return {.descriptor_columns = SplitList(SettingOf(options, "blob-descriptor-field")),
          .external_columns = reader.Items("blob-external-storage-field"),
          .video_columns = reader.Items("video-frame-field"),
          .has_vector_files = reader.IsSet("vector.file.format"),
          .has_primary_key = !schema.primary_keys.empty(),
          .omits_vectors_unlisted = reader.Flag("data-evolution.write-cols-optimization.enabled")};
}

}  // namespace headrace
