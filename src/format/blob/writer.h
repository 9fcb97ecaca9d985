#pragma once

#include <memory>
#include <string>

#include "format/blob/sources.h"
#include "format/file_format.h"

namespace headrace {

struct BlobSettings {
  DataField field;
  std::shared_ptr<const BlobSources> sources;
  /// Is told where each blob is, with the file's path for a URI.
  BlobConsumer listener = {};
  /// Whether the descriptors leave Headrace. Each blob is then in storage before the listener is
  /// told, and no file is ever deleted.
  bool is_handed_out = false;
};

/// Blob files of one column, of a type that passes CheckIsBlobColumn. Writers read the sources of
/// descriptors in Write, and keep nothing of their input.
///
/// A batch may have a second, boolean column, which marks the rows that keep an older file's value.
std::unique_ptr<FileFormat> MakeBlobFormat(BlobSettings settings, const Environment& environment);

/// Whether the batch marks that row as keeping the blob of an older file.
bool KeepsOlderBlob(const arrow::RecordBatch& batch, int64_t row);

}  // namespace headrace
