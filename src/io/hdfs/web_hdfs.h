// The WebHDFS protocol. Every request goes to the active name node. If it moves bytes, the name
// node redirects it to a data node.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/hdfs/cluster.h"
#include "io/http/client.h"
#include "io/http/retries.h"
#include "io/http/url.h"

namespace headrace {

struct HdfsRequest {
  std::string method;
  std::string operation;  ///< Such as "GETFILESTATUS".
  std::string path;       ///< A URI, as Storage takes it.
  UrlQuery parameters = {};
  std::string_view content = {};    ///< Only a data node gets it.
  bool may_overtake_itself = true;  ///< If not, one name node's timeout keeps it from the next.
};

struct HdfsReply {
  bool is_success() const { return response.is_success(); }
  bool says_missing() const;
  /// OK for a success, and otherwise "cannot `action` `path`", with the reason.
  Status Check(std::string_view action, std::string_view path) const;

  HttpResponse response;
  std::string server;  ///< The host and port that was asked last.
  bool is_from_data_node = false;
  /// The name and the first line of the exception that the server threw.
  std::string exception = {};
  std::string message = {};
  /// Whether an attempt that failed may have changed something, or may yet.
  bool is_in_doubt = false;
};

struct HdfsEntry {
  std::string name;  ///< Only in a listing.
  bool is_file = false;
  bool is_directory = false;
  int64_t size_bytes = 0;
  int64_t modified_millis = 0;
  bool is_erasure_coded = false;
  int64_t inode = 0;  ///< A gateway may not say it.
};

enum class HdfsRename : uint8_t { kIfFree, kOverwrite };

/// The calls that are safe to repeat. Cheap to copy, and thread-safe.
class WebHdfs {
 public:
  WebHdfs(std::shared_ptr<HdfsCluster> cluster, HttpSettings settings)
      : cluster_(std::move(cluster)), client_(std::move(settings)) {}

  HdfsCluster& cluster() const { return *cluster_; }
  const HttpClient& client() const { return client_; }

  /// Repeats the request until the reply is final, or the time for retries is over.
  Result<HdfsReply> Send(const HdfsRequest& request) const;

  Result<std::optional<HdfsEntry>> LookUp(const std::string& path) const;
  /// There are none if the path is missing, or is a file.
  Result<std::vector<HdfsEntry>> List(const std::string& directory) const;
  /// At most `length` bytes, or all that follow if there is none. They are of one version of the
  /// file.
  Result<std::string> Read(const std::string& path, int64_t offset,
                           std::optional<int64_t> length) const;

  Status MakeDirectories(const std::string& path) const;
  /// True if the path was there and this has deleted it. False proves nothing about its past.
  Result<bool> Delete(const std::string& path) const;
  /// Deletes what is there now, and nothing that takes its name between two attempts. No attempt
  /// follows one that may still arrive, since that could then delete the next of that name.
  Status DeletePresent(const std::string& path, bool with_contents) const;

  Result<HdfsReply> SendRename(const std::string& source, const std::string& target,
                               HdfsRename mode) const;
  /// REQUIRES: nobody else moves or deletes `source`, so that its absence shows success.
  Status Rename(const std::string& source, const std::string& target, HdfsRename mode) const;

 private:
  std::shared_ptr<HdfsCluster> cluster_;
  HttpClient client_;
};

/// The attempts at one request, for a caller that has work to do between them.
class HdfsAttempts {
 public:
  /// `hdfs` must outlive this.
  explicit HdfsAttempts(const WebHdfs& hdfs) : hdfs_(&hdfs), retries_(hdfs.client()) {}

  /// Asks the name nodes in turn until one is active, and at most one data node.
  Result<HdfsReply> Send(const HdfsRequest& request);

  /// Waits for the next attempt, or returns false if there is to be none.
  Result<bool> WaitAfter(const HdfsReply& reply);

 private:
  Result<HdfsReply> AskNameNode(size_t index, const HdfsRequest& request);
  Result<HdfsReply> AskDataNode(const HdfsReply& redirect, size_t name_node,
                                const HdfsRequest& request);

  const WebHdfs* hdfs_;
  RequestRetries retries_;
  std::vector<std::string> failed_hosts_;  // Data nodes that the name node is asked to avoid.
};

/// The path within its file system, such as "/a/b" for "hdfs://lake/a/b".
std::string PathInHdfs(std::string_view uri);

}  // namespace headrace
