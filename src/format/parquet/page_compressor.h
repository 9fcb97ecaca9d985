#pragma once

#include <string_view>

#include "base/pod_vector.h"
#include "format/parquet/page_header.h"
#include "format/parquet/settings.h"
#include "headrace/error.h"

namespace headrace {

/// Compresses pages one after another, each by itself, and in memory that is used again.
class PageCompressor {
 public:
  /// A page as a file holds it. It lasts until the next is compressed.
  struct Parts {
    std::string_view header;
    std::string_view body;
  };

  /// `settings` must outlive the compressor.
  explicit PageCompressor(const ParquetSettings& settings) : settings_(&settings) {}

  /// Fills in the sizes and the checksum of `header`. With no codec, the body is `content` itself.
  Result<Parts> Compress(PageHeader& header, std::string_view content);

 private:
  Result<std::string_view> BodyOf(std::string_view content);
  Status PutFrames(std::string_view content);

  const ParquetSettings* settings_;
  ByteVector header_;
  ByteVector compressed_;
};

}  // namespace headrace
