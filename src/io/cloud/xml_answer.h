#pragma once

#include <cstdint>
#include <optional>
#include <pugixml.hpp>
#include <string_view>

#include "io/object/store_bucket.h"

namespace headrace {

/// Makes a request, and parses its answer, whose outermost element must be `root`.
Result<pugi::xml_document> CallForXml(const StoreBucket& bucket, const BucketRequest& request,
                                      const char* root);

/// The same for a request that has been sent.
Result<pugi::xml_document> XmlIn(const HttpResponse& response, const StoreBucket& bucket,
                                 const BucketRequest& request, const char* root);

/// An entry of a listing. Cleanups trust its time, so one that cannot be read is an error.
/// `time_format` is as for absl::ParseTime.
Result<ListedObject> ParseListedObject(const StoreBucket& bucket, std::string key,
                                       std::string_view size, const char* time,
                                       const char* time_format);

}  // namespace headrace
