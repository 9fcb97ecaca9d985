#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "io/cloud/settings.h"

namespace headrace {

/// The options of one store, under their plain names: "s3.access-key", "fs.s3a.access.key" and
/// "fs.s3.accessKey" are all "accesskey". It keeps the first error, which Finish returns.
class StoreOptions {
 public:
  using Names = std::initializer_list<std::string_view>;

  explicit StoreOptions(const Options& options);

  /// Each takes one setting, under any of its names. An empty value counts as none.
  std::string TakeText(Names names);
  std::optional<bool> TakeFlag(Names names);
  /// Hadoop's `endpoint` and `connection.ssl.enabled`, or else the `fallback`.
  std::string TakeEndpoint(Names names, std::string fallback = {});
  /// `hint` names the options as the store's users know them.
  AccessKeys TakeKeys(std::string_view hint);
  /// Hadoop's `proxy.*`.
  void TakeProxy(HttpSettings& http);
  /// Takes those that only tune Hadoop's client, such as the size of its pools.
  void IgnoreHadoopTuning();

  void Refuse(const Status& error) { error_ &= error; }
  /// Refuses any option that was not taken.
  Status Finish() const;

 private:
  struct Option {
    std::string key;
    std::string value;
  };

  Option Take(Names names);

  std::multimap<std::string, Option, std::less<>> left_;
  Status error_;
};

/// The value of the first of the environment's variables that has one.
std::string FirstVariable(std::initializer_list<const char*> names, std::string fallback = {});

/// `text` as a URL with no slash at its end. `scheme` is added if it has none.
Result<std::string> NormalEndpoint(std::string text, std::string_view scheme);

Status UnknownStorageOption(std::string_view key);

}  // namespace headrace
