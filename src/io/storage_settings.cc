#include "io/storage_settings.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/quantities.h"
#include "base/text.h"
#include "io/cloud/store_options.h"

namespace headrace {
namespace {

enum class Store : uint8_t { kNone, kS3, kOss, kGcs, kAzure, kHdfs };

Store StoreOf(std::string_view key) {
  if (key.starts_with("dfs.") || key.starts_with("hadoop.") || key.starts_with("hdfs.") ||
      key.starts_with("security.kerberos.") || key == "hadoop-conf-dir" || key == "fs.defaultFS")
    return Store::kHdfs;
  if (key.starts_with("fs.")) key.remove_prefix(3);
  if (key.starts_with("s3.") || key.starts_with("s3a.")) return Store::kS3;
  if (key.starts_with("oss.")) return Store::kOss;
  if (key.starts_with("gs.") || key.starts_with("gcs.")) return Store::kGcs;
  return key.starts_with("azure.") ? Store::kAzure : Store::kNone;
}

Status ReadMillis(const std::string& key, const std::string& value, int64_t& millis) {
  constexpr int64_t kDayMillis = int64_t{24} * 60 * 60 * 1000;
  const std::optional<int64_t> parsed = MillisOfDuration(value);
  if (!parsed || *parsed > kDayMillis) {
    return Error(ErrorKind::kInvalidArgument,
                 "the storage option {} must be a duration of at most a day, such as '30 s'",
                 Quote(key));
  }
  millis = *parsed;
  return Status::OK();
}

// The options that hold for every store.
Status ReadCommonOption(const std::string& key, const std::string& value,
                        StorageSettings& settings) {
  if (key == "headrace.http.timeout") return ReadMillis(key, value, settings.http.timeout_millis);
  if (key == "headrace.http.retry-time") return ReadMillis(key, value, settings.http.retry_millis);
  if (key == "headrace.http.proxy") {
    settings.http.proxy = value;
  } else if (key == "headrace.http.ca-file") {
    settings.http.ca_file = value;
  } else if (key == kSingleWriterOption) {
    settings.has_single_writer = AsciiLower(value) == "true";
    if (!settings.has_single_writer && AsciiLower(value) != "false") {
      return Error(ErrorKind::kInvalidArgument, "the storage option {} must be true or false",
                   Quote(key));
    }
  } else {
    return UnknownStorageOption(key);
  }
  return Status::OK();
}

bool HasUserInfo(std::string_view text) {
  for (size_t at = text.find("://"); at != std::string_view::npos; at = text.find("://", at + 1)) {
    const std::string_view rest = text.substr(at + 3);
    const size_t sign = rest.find('@');
    if (sign != std::string_view::npos && rest.find(':') < std::min(sign, rest.find('/')))
      return true;
  }
  return false;
}

class FixedAccess final : public StorageAccess {
 public:
  explicit FixedAccess(StorageSettings settings)
      : settings_(std::make_shared<const StorageSettings>(std::move(settings))) {}

  Result<std::shared_ptr<const StorageSettings>> Current() override { return settings_; }

 private:
  std::shared_ptr<const StorageSettings> settings_;
};

}  // namespace

Result<StorageSettings> StorageSettings::Read(const Options& options) {
  std::map<Store, Options> by_store;
  for (const auto& option : options) by_store[StoreOf(option.first)].insert(option);
  StorageSettings settings;
  for (const auto& [key, value] : by_store[Store::kNone])
    ARROW_RETURN_NOT_OK(ReadCommonOption(key, value, settings));
  ARROW_ASSIGN_OR_RAISE(settings.s3, S3Settings::Read(by_store[Store::kS3], settings.http));
  ARROW_ASSIGN_OR_RAISE(settings.oss, OssSettings::Read(by_store[Store::kOss], settings.http));
  ARROW_ASSIGN_OR_RAISE(settings.gcs, GcsSettings::Read(by_store[Store::kGcs]));
  ARROW_ASSIGN_OR_RAISE(settings.azure, AzureSettings::Read(by_store[Store::kAzure]));
  settings.hdfs = std::move(by_store[Store::kHdfs]);
  return settings;
}

Result<std::shared_ptr<StorageAccess>> StorageAccess::Fixed(const Options& options) {
  ARROW_ASSIGN_OR_RAISE(StorageSettings settings, StorageSettings::Read(options));
  return std::make_shared<FixedAccess>(std::move(settings));
}

bool IsStorageOption(std::string_view key) {
  return key.starts_with("fs.") || StoreOf(key) != Store::kNone ||
         key.starts_with("headrace.http.") || key == kSingleWriterOption;
}

bool IsKnownStorageOption(const std::string& key) {
  const Status status = StorageSettings::Read({{key, ""}}).status();
  return status.ok() || KindOf(status) != ErrorKind::kUnsupported;
}

Status CheckIsNoSecret(const std::string& key, const std::string& value) {
  if (!IsStorageOption(key) && !HasUserInfo(value)) return Status::OK();
  return Error(ErrorKind::kInvalidArgument,
               "option {} {}, and a table's options are stored for all to read; credentials and "
               "endpoints go into the storage options",
               QuoteKey(key), IsStorageOption(key) ? "is about storage" : "holds a password");
}

}  // namespace headrace
