#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "format/block_codec.h"
#include "format/file_writer.h"
#include "io/pending_syncs.h"
#include "metadata/manifest.h"
#include "metadata/table_context.h"

namespace headrace {

/// How the manifests of a table are to be written.
struct ManifestFormat {
  static Result<ManifestFormat> Of(const TableContext& table);

  bool is_orc = false;
  BlockCodec avro_codec;
  int64_t target_bytes = 0;
};

/// Writes manifests and manifest lists, and adds their owners to `owners`. Their content is durable
/// once the `syncs` have been waited for.
class ManifestWriter {
 public:
  /// `table` and `syncs` must outlive the writer.
  ManifestWriter(const TableContext& table, ManifestFormat format, PendingSyncs& syncs);

  /// Starts a new manifest at `manifest.target-file-size`. If there are no entries, it writes no
  /// manifest.
  Result<std::vector<ManifestFileMeta>> WriteManifests(std::span<const ManifestEntry> entries,
                                                       std::vector<PendingFile>& owners);

  Result<FileReference> WriteList(std::span<const ManifestFileMeta> manifests,
                                  std::vector<PendingFile>& owners);

  /// Returns the name of the new file.
  Result<std::string> WriteIndexManifest(std::span<const IndexEntry> entries,
                                         std::vector<PendingFile>& owners);

 private:
  /// Each takes records off the front of `records`, until they are all in one file or have reached
  /// `target_bytes`.
  template <typename Record>
  Result<WrittenFile> WriteFile(std::string_view prefix, std::span<const Record>& records,
                                int64_t target_bytes);
  template <typename Record>
  Result<WrittenFile> WriteAvro(std::string path, std::span<const Record>& records,
                                int64_t target_bytes);

  Result<ManifestFileMeta> Describe(std::span<const ManifestEntry> entries) const;

  const TableContext* table_;
  ManifestFormat format_;
  PendingSyncs* syncs_;
  Environment environment_;
  FileNamer namer_;
};

}  // namespace headrace
