#include "format/blob/sources.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "io/environment.h"
#include "io/routing_storage.h"
#include "io/system_error.h"
#include "types/options.h"

namespace headrace {
namespace {

constexpr std::string_view kOption = "headrace.blob-sources";

// With every symbolic link followed, so that none leads out of an allowed directory.
Result<std::string> RealPath(std::string_view uri) {
  ARROW_ASSIGN_OR_RAISE(std::string path, ResolvePath(uri));
  if (!IsLocal(path)) return path;
  std::error_code code;
  const std::filesystem::path real = std::filesystem::weakly_canonical(path, code);
  if (code) return SystemError("resolve", path, code);
  return real.string();
}

Result<std::string> NormalPrefix(const std::string& text) {
  if (text.ends_with("://") && !text.starts_with("file:")) return text;
  if (IsHttpUrl(text)) return NormalUrl(text);
  if (IsAbsolute(text)) return RealPath(text);
  return Status::Invalid("no prefix");
}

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

Result<std::shared_ptr<const BlobSources>> BlobSources::Make(const Options& options,
                                                             std::shared_ptr<Storage> storage,
                                                             InterruptCheck interrupt_check) {
  auto sources = std::make_shared<BlobSources>();
  sources->storage_ = std::move(storage);
  sources->interrupt_check_ = std::move(interrupt_check);
  OptionReader reader(options);
  sources->is_set_ = reader.IsSet(kOption);
  if (reader.Text(kOption) == "none") return sources;
  for (const std::string& text : SplitText(reader.Text(kOption), ',')) {
    const Status status =
        NormalPrefix(std::string(Trim(text))).Value(&sources->prefixes_.emplace_back());
    if (!status.ok() && KindOf(status) == ErrorKind::kUnsupported)
      return Annotate(status, "option " + Quote(kOption));
    if (!status.ok()) {
      reader.Refuse(kOption, "'none', or absolute paths and URIs separated by commas");
    }
  }
  ARROW_RETURN_NOT_OK(reader.status());
  // By default a table's own copies can be read, wherever they are.
  if (const std::string copies = reader.Text("blob-external-storage-path");
      !sources->is_set_ && IsAbsolute(copies) && !IsHttpUrl(copies)) {
    ARROW_ASSIGN_OR_RAISE(sources->prefixes_.emplace_back(), RealPath(copies));
  }
  return sources;
}

Status BlobSources::Admit(const std::string& location) const {
  const auto is_under = [&](const std::string& prefix) {
    return location.starts_with(prefix) &&
           (prefix.ends_with('/') || location.size() == prefix.size() ||
            location[prefix.size()] == '/');
  };
  if (std::ranges::any_of(prefixes_, is_under)) return Status::OK();
  return Error(ErrorKind::kInvalidData, "the option {} does not allow reading {}", Quote(kOption),
               WithoutSecrets(location));
}

HttpRequest BlobSources::RequestFor(const BlobDescriptor& descriptor) const {
  return {descriptor.uri, std::bind_front(&BlobSources::Admit, this), interrupt_check_};
}

Result<BlobSources::StoredSource> BlobSources::Locate(const BlobDescriptor& descriptor) const {
  ARROW_ASSIGN_OR_RAISE(std::string path, RealPath(descriptor.uri));
  ARROW_RETURN_NOT_OK(Admit(path));
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> size_bytes, storage_->FileSize(path));
  if (!size_bytes) return Error(ErrorKind::kInvalidData, "there is no regular file {}", path);
  ARROW_ASSIGN_OR_RAISE(const Extent extent, ExtentWithin(descriptor, *size_bytes));
  return StoredSource{std::move(path), extent};
}

Status BlobSources::CheckMayBeNamed(const BlobDescriptor& descriptor) const {
  if (!is_set_) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::string location, IsHttpUrl(descriptor.uri)
                                                        ? NormalUrl(descriptor.uri)
                                                        : RealPath(descriptor.uri));
  return Admit(location);
}

Status BlobSources::Check(const BlobDescriptor& descriptor) const {
  if (!IsHttpUrl(descriptor.uri)) return Locate(descriptor).status();
  ARROW_ASSIGN_OR_RAISE(const std::string url, NormalUrl(descriptor.uri));
  return Admit(url);
}

Result<int64_t> BlobSources::SizeOf(const BlobDescriptor& descriptor) const {
  if (!IsHttpUrl(descriptor.uri)) {
    ARROW_ASSIGN_OR_RAISE(const StoredSource source, Locate(descriptor));
    return source.extent.length;
  }
  if (descriptor.length >= 0) return descriptor.length;
  ARROW_ASSIGN_OR_RAISE(const int64_t size_bytes, HttpSize(RequestFor(descriptor)));
  ARROW_ASSIGN_OR_RAISE(const Extent extent, ExtentWithin(descriptor, size_bytes));
  return extent.length;
}

Status BlobSources::Read(const BlobDescriptor& descriptor, const ByteSink& sink) const {
  if (IsHttpUrl(descriptor.uri)) {
    int64_t end = descriptor.offset;
    ARROW_RETURN_NOT_OK(HttpGet(RequestFor(descriptor), descriptor.offset, descriptor.length,
                                [&](std::string_view bytes) {
                                  end += std::ssize(bytes);
                                  return sink(bytes);
                                }));
    return ExtentWithin(descriptor, end).status();
  }
  ARROW_ASSIGN_OR_RAISE(const StoredSource source, Locate(descriptor));
  ARROW_ASSIGN_OR_RAISE(const auto file, storage_->Open(source.path));
  const bool is_record = source.path.ends_with(".blob") && IsBlobPayload(*file, source.extent);
  const auto take = [&](std::string_view bytes) {
    ARROW_RETURN_NOT_OK(Poll(interrupt_check_));
    return sink(bytes);
  };
  return Annotate((is_record ? StreamBlobPayload : StreamExtent)(*file, source.extent, take),
                  source.path);
}

Result<std::string> BlobSources::IdentityOf(const BlobDescriptor& descriptor) const {
  if (IsHttpUrl(descriptor.uri) || !IsLocal(ResolvePath(descriptor.uri).ValueOr("/")))
    return Format("{} {} {}", descriptor.offset, descriptor.length, descriptor.uri);
  ARROW_ASSIGN_OR_RAISE(const StoredSource source, Locate(descriptor));
  std::error_code code;
  const auto written = std::filesystem::last_write_time(source.path, code);
  if (code) return SystemError("look up", source.path, code);
  return Format("{} {} {} {}", source.extent.offset, source.extent.length,
                written.time_since_epoch().count(), source.path);
}

BlobReader::BlobReader(std::shared_ptr<const BlobSources> sources) : sources_(std::move(sources)) {}

Result<BlobReader> BlobReader::Open(const Options& options) {
  Options of_storage = options;
  std::erase_if(of_storage, [](const auto& option) { return !IsStorageOption(option.first); });
  ARROW_ASSIGN_OR_RAISE(StorageSettings settings, StorageSettings::Read(of_storage));
  ARROW_ASSIGN_OR_RAISE(auto sources,
                        BlobSources::Make(options, MakeRoutingStorage(std::move(settings))));
  return BlobReader(std::move(sources));
}

// A descriptor that a program has filled in has not had the parser's checks.
Status BlobReader::Check(const BlobDescriptor& descriptor) const {
  ARROW_RETURN_NOT_OK(BlobDescriptor::Parse(descriptor.Serialize()));
  return sources_->Check(descriptor);
}

Result<int64_t> BlobReader::SizeOf(const BlobDescriptor& descriptor) const {
  ARROW_RETURN_NOT_OK(BlobDescriptor::Parse(descriptor.Serialize()));
  return sources_->SizeOf(descriptor);
}

Status BlobReader::Read(const BlobDescriptor& descriptor, const ByteSink& consume) const {
  ARROW_RETURN_NOT_OK(BlobDescriptor::Parse(descriptor.Serialize()));
  return sources_->Read(descriptor, consume);
}

}  // namespace headrace
