#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "format/blob/record.h"
#include "headrace/blob.h"
#include "io/storage.h"

namespace headrace {

/// Reads what descriptors name, as far as `headrace.blob-sources` allows. Thread-safe.
class BlobSources {
 public:
  /// `interrupt_check` is called by whichever thread reads.
  static Result<std::shared_ptr<const BlobSources>> Make(const Options& options,
                                                         std::shared_ptr<Storage> storage,
                                                         InterruptCheck interrupt_check = {});

  /// Whether the option allows it. If it is not set, anything may be named that is not read.
  Status CheckMayBeNamed(const BlobDescriptor& descriptor) const;

  /// Finds every fault that can be found without reading or asking a server.
  Status Check(const BlobDescriptor& descriptor) const;

  Result<int64_t> SizeOf(const BlobDescriptor& descriptor) const;

  /// Fails if the source is short, or is a record of a blob file with a wrong checksum.
  Status Read(const BlobDescriptor& descriptor, const ByteSink& sink) const;

  /// Equal for descriptors of the same bytes, but not once a local file has been written again.
  Result<std::string> IdentityOf(const BlobDescriptor& descriptor) const;

 private:
  struct StoredSource {
    std::string path;
    Extent extent;
  };

  Result<StoredSource> Locate(const BlobDescriptor& descriptor) const;
  Status Admit(const std::string& location) const;
  HttpRequest RequestFor(const BlobDescriptor& descriptor) const;

  std::shared_ptr<Storage> storage_;
  InterruptCheck interrupt_check_;
  bool is_set_ = false;
  std::vector<std::string> prefixes_;  // Real paths and normal URLs.
};

}  // namespace headrace
