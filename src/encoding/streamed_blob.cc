#include "encoding/streamed_blob.h"

#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/ids.h"
#include "headrace/blob_descriptor.h"

namespace headrace {
namespace {

constexpr std::string_view kStreamScheme = "headrace-stream:";

// A producer may take other locks as it is copied or destroyed, so neither happens under the mutex.
struct Producers {
  static Producers& OfProcess() {
    static auto* const producers = new Producers;  // Blobs may outlive static objects.
    return *producers;
  }

  std::mutex mutex;
  std::map<std::string, std::shared_ptr<const StreamedBlob::Producer>, std::less<>> by_uri;
};

}  // namespace

StreamedBlob::StreamedBlob(Producer producer)
    : uri_(Format("{}{:016x}{:016x}", kStreamScheme, RandomBits(), RandomBits())) {
  auto held = std::make_shared<const Producer>(std::move(producer));
  Producers& producers = Producers::OfProcess();
  const std::scoped_lock lock(producers.mutex);
  producers.by_uri.emplace(uri_, std::move(held));
}

StreamedBlob::~StreamedBlob() {
  Producers& producers = Producers::OfProcess();
  std::unique_lock lock(producers.mutex);
  const auto entry = producers.by_uri.extract(uri_);
  lock.unlock();
}

std::string StreamedBlob::value() const { return BlobOfSource({uri_}); }

bool IsStreamUri(std::string_view uri) { return uri.starts_with(kStreamScheme); }

Result<StreamedBlob::Producer> ProducerOf(std::string_view uri) {
  Producers& producers = Producers::OfProcess();
  std::unique_lock lock(producers.mutex);
  const auto entry = producers.by_uri.find(uri);
  if (entry == producers.by_uri.end())
    return Error(ErrorKind::kInvalidData, "the blob's stream does not exist in this process");
  const auto producer = entry->second;
  lock.unlock();
  return *producer;
}

}  // namespace headrace
