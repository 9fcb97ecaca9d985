#include "format/blob/sources.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "encoding/blob_value.h"
#include "encoding/streamed_blob.h"
#include "io/environment.h"
#include "io/http/url.h"
#include "io/real_path.h"
#include "io/routing_storage.h"
#include "io/system_error.h"
#include "options/option_keys.h"

namespace headrace {
namespace {

Result<std::string> NormalPrefix(const std::string& text) {
  if (text.ends_with("://") && !text.starts_with("file:")) return text;
  if (IsHttpUrl(text)) return NormalUrl(text);
  if (IsAbsolute(text)) return RealPath(text);
  return Status::Invalid("no prefix");
}

bool IsOfStorage(const Status& error) { return KindOf(error) == ErrorKind::kStorage; }

Result<Extent> ExtentWithin(const BlobDescriptor& descriptor, int64_t size_bytes) {
  const int64_t rest = size_bytes - descriptor.offset;
  if (rest < std::max<int64_t>(descriptor.length, 0)) {
    return Error(ErrorKind::kInvalidData, "{} has {} bytes, but its descriptor needs {}",
                 WithoutSecrets(descriptor.uri), size_bytes,
                 descriptor.offset + std::max<int64_t>(descriptor.length, 0));
  }
  return Extent{descriptor.offset, descriptor.length < 0 ? rest : descriptor.length};
}

}  // namespace

bool IsRemoteSource(const BlobDescriptor& descriptor) {
  return !IsLocal(descriptor.uri) && !IsStreamUri(descriptor.uri) &&
         (IsHttpUrl(descriptor.uri) || !IsLocal(ResolvePath(descriptor.uri).ValueOr("/")));
}

Result<std::shared_ptr<const BlobSources>> BlobSources::ForCallersDescriptors(
    const BlobOptions& options, std::shared_ptr<Storage> storage, FileTest is_own_file,
    InterruptCheck interrupt_check, NullBlobOptions nulls) {
  auto sources = std::make_shared<BlobSources>();
  sources->nulls_ = nulls;
  sources->storage_ = std::move(storage);
  sources->interrupt_check_ = std::move(interrupt_check);
  ARROW_RETURN_NOT_OK(sources->ReadPrefixes(options));
  if (!sources->has_callers_prefixes_) {
    sources->prefixes_ = {"/"};
    sources->is_own_file_ = std::move(is_own_file);
  }
  sources->takes_lookalikes_for_content_ = options.takes_descriptors_as_content;
  return sources;
}

Result<std::shared_ptr<const BlobSources>> BlobSources::ForStoredDescriptors(
    const BlobOptions& options, std::shared_ptr<Storage> storage, FileTest is_own_file) {
  auto sources = std::make_shared<BlobSources>();
  sources->storage_ = std::move(storage);
  sources->is_own_file_ = std::move(is_own_file);
  ARROW_RETURN_NOT_OK(sources->ReadPrefixes(options));
  return sources;
}

Status BlobSources::ReadPrefixes(const BlobOptions& options) {
  has_callers_prefixes_ = options.sources.has_value();
  if (options.sources.value_or("none") == "none") return Status::OK();
  for (const std::string& text : SplitText(*options.sources, ',')) {
    const Status status = NormalPrefix(std::string(Trim(text))).Value(&prefixes_.emplace_back());
    if (status.ok()) continue;
    if (KindOf(status) == ErrorKind::kUnsupported)
      return Annotate(status, "option " + Quote(kBlobSourcesOption));
    return BadOptionValue(kBlobSourcesOption, *options.sources,
                          "'none', or absolute paths and URIs separated by commas");
  }
  return Status::OK();
}

Result<std::variant<std::string_view, BlobDescriptor>> BlobSources::Interpret(
    std::string_view value) const {
  if (const std::optional<std::string_view> content = ContentOf(value)) return *content;
  if (const std::optional<std::string_view> path = CellPathOf(value)) {
    if (has_callers_prefixes_) return BlobDescriptor{std::string(*path)};
    return Error(ErrorKind::kInvalidData,
                 "the value has no bytes, only the path {}. To have such files read, list their "
                 "folder in the option {}",
                 Quote(WithoutSecrets(std::string(*path))), Quote(kBlobSourcesOption));
  }
  if (takes_lookalikes_for_content_ && !SealedDescriptorOf(value)) return value;
  if (!MayFollow(value)) {
    return Error(ErrorKind::kInvalidData,
                 "the bytes look like a blob descriptor. To follow it, give a Blob or a "
                 "BlobDescriptor, or list what may be read in the option {}. To store the bytes as "
                 "content, give Blob.from_data, or set the option {}",
                 Quote(kBlobSourcesOption), Quote(kDescriptorsAsContentOption));
  }
  ARROW_ASSIGN_OR_RAISE(BlobDescriptor source, BlobDescriptor::Parse(WithoutSeal(value)));
  return source;
}

bool BlobSources::MayFollow(std::string_view value) const {
  return (has_callers_prefixes_ && !prefixes_.empty()) || SealedDescriptorOf(value);
}

Status BlobSources::Admit(const std::string& location) const {
  const auto is_under = [&](const std::string& prefix) {
    return location.starts_with(prefix) &&
           (prefix.ends_with('/') || location.size() == prefix.size() ||
            location[prefix.size()] == '/');
  };
  if (std::ranges::any_of(prefixes_, is_under)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const bool is_own,
                        is_own_file_ && !IsHttpUrl(location) ? is_own_file_(location) : false);
  if (is_own) return Status::OK();
  return Error(ErrorKind::kInvalidData,
               "the option {} does not allow reading {}; it counts on a handle, a catalog or the "
               "command line, and not if a table stores it",
               Quote(kBlobSourcesOption), WithoutSecrets(location));
}

Result<Download> BlobSources::DownloadOf(const BlobDescriptor& descriptor,
                                         const InterruptCheck& interrupt_check) const {
  ARROW_ASSIGN_OR_RAISE(HttpSettings settings, HttpSettingsOf(*storage_));
  return Download{HttpClient(std::move(settings), interrupt_check), descriptor.uri,
                  std::bind_front(&BlobSources::Admit, this)};
}

Result<BlobSources::StoredSource> BlobSources::Locate(const BlobDescriptor& descriptor,
                                                      bool* may_be_null) const {
  ARROW_ASSIGN_OR_RAISE(std::string path, RealPath(descriptor.uri));
  ARROW_RETURN_NOT_OK(Admit(path));
  const Result<std::optional<int64_t>> size_bytes = storage_->FileSize(path);
  if (!size_bytes.ok()) {
    if (may_be_null != nullptr)
      *may_be_null = nulls_.on_fetch_failure && IsOfStorage(size_bytes.status());
    return size_bytes.status();
  }
  if (!*size_bytes) {
    // As in Java, a file that is missing is also one that cannot be fetched.
    if (may_be_null != nullptr) {
      *may_be_null = nulls_.on_fetch_failure ||
                     (nulls_.on_missing_file && !storage_->IsDirectory(path).ValueOr(true));
    }
    return Error(ErrorKind::kInvalidData, "there is no regular file {}", path);
  }
  ARROW_ASSIGN_OR_RAISE(const Extent extent, ExtentWithin(descriptor, **size_bytes));
  return StoredSource{std::move(path), extent};
}

Status BlobSources::CheckMayBeNamed(const BlobDescriptor& descriptor) const {
  return has_callers_prefixes_ ? CheckMayBeRead(descriptor) : Status::OK();
}

Status BlobSources::CheckMayBeRead(const BlobDescriptor& descriptor) const {
  ARROW_ASSIGN_OR_RAISE(const std::string location, IsHttpUrl(descriptor.uri)
                                                        ? NormalUrl(descriptor.uri)
                                                        : RealPath(descriptor.uri));
  return Admit(location);
}

Status BlobSources::Check(const BlobDescriptor& descriptor) const {
  if (IsStreamUri(descriptor.uri)) return ProducerOf(descriptor.uri).status();
  if (IsRemoteSource(descriptor)) return CheckMayBeRead(descriptor);
  bool may_be_null = false;
  const Status status = Locate(descriptor, &may_be_null).status();
  return may_be_null ? Status::OK() : status;
}

Result<int64_t> BlobSources::SizeOf(const BlobDescriptor& descriptor) const {
  if (!IsHttpUrl(descriptor.uri)) {
    ARROW_ASSIGN_OR_RAISE(const StoredSource source, Locate(descriptor));
    return source.extent.length;
  }
  if (descriptor.length >= 0) return descriptor.length;
  ARROW_ASSIGN_OR_RAISE(const Download download, DownloadOf(descriptor, interrupt_check_));
  ARROW_ASSIGN_OR_RAISE(const int64_t size_bytes, download.SizeBytes());
  ARROW_ASSIGN_OR_RAISE(const Extent extent, ExtentWithin(descriptor, size_bytes));
  return extent.length;
}

Status BlobSources::Read(const BlobDescriptor& descriptor, const ByteSink& sink) const {
  if (IsStreamUri(descriptor.uri)) {
    ARROW_ASSIGN_OR_RAISE(const StreamedBlob::Producer produce, ProducerOf(descriptor.uri));
    return produce([&](std::string_view bytes) {
      ARROW_RETURN_NOT_OK(Poll(interrupt_check_));
      return sink(bytes);
    });
  }
  Reading reading = {&interrupt_check_};
  return IsHttpUrl(descriptor.uri) ? ReadUrl(descriptor, sink, reading)
                                   : ReadFile(descriptor, sink, reading);
}

Result<FetchedBlob> BlobSources::Fetch(const BlobDescriptor& descriptor, int64_t max_bytes,
                                       const InterruptCheck& interrupt_check) const {
  if (IsStreamUri(descriptor.uri)) return FetchedBlob();  // It may be readable only once.
  // Even a source that is too large must be opened, to know whether it gives a null.
  if (descriptor.length > max_bytes && !nulls_.any()) return FetchedBlob();
  std::string content;
  bool is_too_large = false;
  const auto make_room = [&](int64_t size_bytes) {
    is_too_large = size_bytes > max_bytes;
    if (is_too_large) return Status::CapacityError("the blob is too large to hold");
    if (content.empty()) content.reserve(std::max<int64_t>(size_bytes, 0));
    return Status::OK();
  };
  const ByteSink append = [&](std::string_view bytes) {
    ARROW_RETURN_NOT_OK(make_room(std::ssize(content) + std::ssize(bytes)));
    content += bytes;
    return Status::OK();
  };
  Reading reading = {&interrupt_check, make_room};
  const Status status = IsHttpUrl(descriptor.uri) ? ReadUrl(descriptor, append, reading)
                                                  : ReadFile(descriptor, append, reading);
  if (status.ok()) return FetchedBlob{std::move(content)};
  if (is_too_large) return FetchedBlob();
  if (reading.may_be_null && content.empty()) return FetchedBlob{.reason_for_null = status};
  return status;
}

Status BlobSources::ReadUrl(const BlobDescriptor& descriptor, const ByteSink& sink,
                            Reading& reading) const {
  constexpr int kNotFound = 404;
  constexpr int kRangeNotSatisfiable = 416;  // The resource is there, and short.
  ByteRange range = {descriptor.offset, descriptor.length};
  if (reading.check_size) {
    range.check_total_bytes = [&](int64_t total_bytes) {
      return reading.check_size(descriptor.length < 0 ? total_bytes - descriptor.offset
                                                      : descriptor.length);
    };
  }
  int64_t end = descriptor.offset;
  const ByteSink take = [&](std::string_view bytes) {
    end += std::ssize(bytes);
    return sink(bytes);
  };
  ARROW_ASSIGN_OR_RAISE(const Download download, DownloadOf(descriptor, *reading.interrupt_check));
  ARROW_ASSIGN_OR_RAISE(const Download::Outcome outcome, download.Read(range, take));
  if (outcome.failure.ok())
    return ExtentWithin(descriptor, std::min(end, outcome.total_bytes.value_or(end))).status();
  reading.may_be_null =
      outcome.http_status == kNotFound
          ? nulls_.on_missing_file
          : nulls_.on_fetch_failure && outcome.http_status != kRangeNotSatisfiable;
  return outcome.failure;
}

Status BlobSources::ReadFile(const BlobDescriptor& descriptor, const ByteSink& sink,
                             Reading& reading) const {
  ARROW_ASSIGN_OR_RAISE(const StoredSource source, Locate(descriptor, &reading.may_be_null));
  const auto opened = storage_->Open(source.path);
  if (!opened.ok()) {
    reading.may_be_null = nulls_.on_fetch_failure && IsOfStorage(opened.status());
    return opened.status();
  }
  if (reading.check_size) ARROW_RETURN_NOT_OK(reading.check_size(source.extent.length));
  arrow::io::RandomAccessFile& file = **opened;
  const bool is_record = source.path.ends_with(".blob") && IsBlobPayload(file, source.extent);
  const auto take = [&](std::string_view bytes) {
    ARROW_RETURN_NOT_OK(Poll(*reading.interrupt_check));
    return sink(bytes);
  };
  return Annotate((is_record ? StreamBlobPayload : StreamExtent)(file, source.extent, take),
                  source.path);
}

Result<std::string> BlobSources::IdentityOf(const BlobDescriptor& descriptor) const {
  if (IsRemoteSource(descriptor))
    return Format("{} {} {}", descriptor.offset, descriptor.length, descriptor.uri);
  ARROW_ASSIGN_OR_RAISE(const StoredSource source, Locate(descriptor));
  std::error_code code;
  const auto written = std::filesystem::last_write_time(source.path, code);
  if (code) return SystemError("look up", source.path, code);
  return Format("{} {} {} {}", source.extent.offset, source.extent.length,
                written.time_since_epoch().count(), source.path);
}

}  // namespace headrace
