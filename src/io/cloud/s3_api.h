#pragma once

#include <memory>
#include <string>

#include "io/object/store_bucket.h"

namespace headrace {

/// A bucket that takes S3's requests to list and to upload in parts, as OSS and GCS do too.
class S3ApiBucket : public StoreBucket {
 public:
  using StoreBucket::StoreBucket;

  Result<ObjectPage> List(const ListQuery& query) const final;
  Result<std::unique_ptr<PartUpload>> StartUpload(const std::string& key) const final;

 private:
  /// Whether to offer the store a CRC-32 for each part, which takes a twentieth of an MD5's time.
  virtual bool OffersCrc32() const { return false; }
};

}  // namespace headrace
