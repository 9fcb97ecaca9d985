#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/ids.h"
#include "format/file_format.h"
#include "metadata/manifest.h"
#include "metadata/table_context.h"

namespace headrace {

/// Writes manifests and manifest lists with durable content. Their owners are added to `owners`.
class ManifestWriter {
 public:
  /// `table` must outlive the writer.
  static Result<ManifestWriter> Make(const TableContext& table);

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
  ManifestWriter() = default;

  Result<ManifestFileMeta> Describe(std::span<const ManifestEntry> entries) const;

  const TableContext* table_ = nullptr;
  int64_t target_size_bytes_ = 0;
  std::unique_ptr<FileFormat> manifest_format_;
  std::unique_ptr<FileFormat> list_format_;
  std::unique_ptr<FileFormat> index_format_;
  std::unique_ptr<FileNamer> namer_;
};

}  // namespace headrace
