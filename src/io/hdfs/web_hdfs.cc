#include "io/hdfs/web_hdfs.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "io/storage_failure.h"

namespace headrace {
namespace {

std::string UrlPathOf(const HdfsRequest& request) {
  return "/webhdfs/v1" + UrlEscaped(PathInHdfs(request.path), "/");
}

HdfsReply MakeHdfsReply(HttpResponse response, std::string_view url) {
  HdfsReply reply = {std::move(response), std::string(AuthorityOf(url))};
  if (reply.response.status < 400) return reply;
  // A proxy's error page is no JSON, and then the status says all.
  ARROW_UNUSED(ReadJson(reply.response.body, ErrorKind::kStorage, [&](const Json& json) {
    constexpr size_t kMaxMessageLength = 1000;
    const Json& thrown = json.at("RemoteException");
    reply.exception = thrown.at("exception").get<std::string>();
    const std::string text = GetOptional<std::string>(thrown, "message").value_or("");
    reply.message = FirstCodePoints(text.substr(0, text.find('\n')), kMaxMessageLength);
    return Status::OK();
  }));
  return reply;
}

bool IsFromStandby(const HdfsReply& reply) {
  return reply.exception == "StandbyException" ||
         reply.exception == "ObserverRetryOnActiveException";
}

// WebHDFS answers 403 for every IOException, so only the name tells which of them will pass.
bool WillPass(const HdfsReply& reply) {
  constexpr auto kOfAnyNode = std::to_array<std::string_view>(
      {"AlreadyBeingCreatedException", "RecoveryInProgressException", "RetriableException",
       "SafeModeException"});
  // A data node is itself a client of the other nodes.
  constexpr auto kOfDataNode = std::to_array<std::string_view>(
      {"BlockMissingException", "ConnectException", "ConnectTimeoutException", "EOFException",
       "IOException", "NoRouteToHostException", "SocketException", "SocketTimeoutException"});
  return reply.response.is_transient() || IsFromStandby(reply) ||
         std::ranges::count(kOfAnyNode, reply.exception) > 0 ||
         (reply.is_from_data_node && std::ranges::count(kOfDataNode, reply.exception) > 0);
}

template <typename Read>
auto ReadHdfsJson(const HdfsReply& reply, std::string_view action, const std::string& path,
                  const Read& read) -> decltype(read(Json())) {
  ARROW_RETURN_NOT_OK(reply.Check(action, path));
  return Annotate(
      ReadJson(reply.response.body, ErrorKind::kStorage, read),
      Format("cannot {} {}: {} does not answer as WebHDFS does", action, path, reply.server));
}

Result<bool> ReadBoolean(const Json& json) { return json.at("boolean").get<bool>(); }

HdfsEntry ReadEntry(const Json& status) {
  const auto type = status.at("type").get<std::string>();
  return {.name = status.at("pathSuffix").get<std::string>(),
          .is_file = type == "FILE",
          .is_directory = type == "DIRECTORY",
          .size_bytes = status.at("length").get<int64_t>(),
          .modified_millis = status.at("modificationTime").get<int64_t>(),
          .is_erasure_coded = GetOptional<bool>(status, "ecBit").value_or(false),
          .inode = GetOptional<int64_t>(status, "fileId").value_or(0)};
}

bool IsSameEntry(const HdfsEntry& one, const HdfsEntry& other) {
  return one.inode != 0 ? one.inode == other.inode : one.modified_millis == other.modified_millis;
}

}  // namespace

std::string PathInHdfs(std::string_view uri) {
  const size_t slash = uri.find('/', uri.find("://") + 3);
  return slash == std::string_view::npos ? "/" : std::string(uri.substr(slash));
}

// For a path that leads through a file, HDFS reports a lack of permission.
bool HdfsReply::says_missing() const {
  return exception == "FileNotFoundException" ||
         (exception == "AccessControlException" && message.ends_with("(is not a directory)"));
}

Status HdfsReply::Check(std::string_view action, std::string_view path) const {
  if (is_success()) return Status::OK();
  const std::string failure = Format("cannot {} {}", action, path);
  if (AsciiLower(response.header("www-authenticate")).starts_with("negotiate")) {
    return Error(ErrorKind::kUnsupported, "{}: {} asks for Kerberos, which is not supported",
                 failure, server);
  }
  if (!exception.empty()) {
    std::string text = Format("{}: {}: {}", failure, exception, message);
    return exception.ends_with("QuotaExceededException")
               ? MakeError(StorageFailure::kStoreIsFull, std::move(text))
               : MakeError(ErrorKind::kStorage, std::move(text));
  }
  return Error(ErrorKind::kStorage, "{}: WebHDFS of the {} node at {}: {}{}", failure,
               is_from_data_node ? "data" : "name", server, response.Describe(),
               response.was_sent || is_from_data_node
                   ? ""
                   : "; if that is not its web address, set the storage option "
                     "'dfs.namenode.http-address' or 'hadoop-conf-dir'");
}

Result<HdfsReply> HdfsAttempts::Send(const HdfsRequest& request) {
  HdfsCluster& cluster = hdfs_->cluster();
  const size_t first = cluster.active;
  HdfsReply reply;
  bool is_in_doubt = false;
  for (size_t step = 0; step < cluster.name_nodes.size(); ++step) {
    const size_t index = (first + step) % cluster.name_nodes.size();
    ARROW_ASSIGN_OR_RAISE(HdfsReply next, AskNameNode(index, request));
    is_in_doubt |= next.is_in_doubt;
    if (next.response.may_still_arrive() && !request.may_overtake_itself) return next;
    const bool is_active =
        !IsFromStandby(next) && (next.is_from_data_node || !next.response.is_transient());
    // A node that is there says more about the cluster than one that is not.
    if (step == 0 || next.response.was_sent || is_active) reply = std::move(next);
    if (is_active || reply.is_from_data_node) {
      cluster.active = is_active ? index : (index + 1) % cluster.name_nodes.size();
      break;
    }
  }
  reply.is_in_doubt = is_in_doubt;
  return reply;
}

Result<HdfsReply> HdfsAttempts::AskNameNode(size_t index, const HdfsRequest& request) {
  UrlQuery query = request.parameters;
  query["op"] = request.operation;
  query["user.name"] = hdfs_->cluster().user;
  if (!failed_hosts_.empty()) query["excludedatanodes"] = JoinText(failed_hosts_, ",");
  const std::string url =
      Format("{}{}?{}", hdfs_->cluster().name_nodes[index], UrlPathOf(request), QueryText(query));
  ARROW_ASSIGN_OR_RAISE(HttpResponse response, hdfs_->client().SendOnce({request.method, url}));
  HdfsReply reply = MakeHdfsReply(std::move(response), url);

  if (request.operation != "CREATE" && request.operation != "APPEND" &&
      request.operation != "OPEN") {
    reply.is_in_doubt = reply.response.is_in_doubt();
    return reply;
  }
  if (reply.response.status == 307) return AskDataNode(reply, index, request);
  if (reply.is_success()) {
    return Error(ErrorKind::kStorage, "{}: {} names no data node, so it is no WebHDFS server",
                 request.path, reply.server);
  }
  if (reply.exception != "IOException" || failed_hosts_.empty()) return reply;
  failed_hosts_.clear();  // No other data node will do.
  return AskNameNode(index, request);
}

Result<HdfsReply> HdfsAttempts::AskDataNode(const HdfsReply& redirect, size_t name_node,
                                            const HdfsRequest& request) {
  // The scheme stays, so that a redirect cannot end encryption. So does our spelling of the path,
  // which leaves no '+' for a data node to take for a space.
  const std::string& origin = hdfs_->cluster().name_nodes[name_node];
  const std::string_view location = redirect.response.header("location");
  const std::string url =
      Format("{}://{}{}{}", origin.substr(0, origin.find(':')), AuthorityOf(location),
             UrlPathOf(request), location.substr(std::min(location.find('?'), location.size())));
  ARROW_ASSIGN_OR_RAISE(
      HttpResponse response,
      hdfs_->client().SendOnce(
          {request.method, url, {{"content-type", "application/octet-stream"}}, request.content}));
  HdfsReply reply = MakeHdfsReply(std::move(response), url);
  reply.is_from_data_node = true;
  // Even if it reports an error, it may have stored a part.
  reply.is_in_doubt = reply.response.was_sent && !reply.is_success();
  if (reply.response.is_transient())
    failed_hosts_.push_back(reply.server.substr(0, reply.server.rfind(':')));
  return reply;
}

// One node's answer says little about the file system, so the outage is kept under a name that
// stands for all of them. A data node that was not reached goes by its own, since it is likely
// that this machine cannot reach any.
Result<bool> HdfsAttempts::WaitAfter(const HdfsReply& reply) {
  const bool will_pass = WillPass(reply);
  const HttpResponse verdict = {.status = will_pass ? 503 : 200,
                                .headers = reply.response.headers,
                                .was_sent = reply.response.was_sent,
                                .has_timed_out = reply.response.has_timed_out};
  const std::string subject =
      reply.is_from_data_node && !verdict.was_sent
          ? reply.server
          : Format("hdfs at {}", AuthorityOf(hdfs_->cluster().name_nodes.front()));
  RequestRetries::NoteResponse(subject, verdict);
  return will_pass ? retries_.WaitAfter(subject, verdict) : false;
}

Result<HdfsReply> WebHdfs::Send(const HdfsRequest& request) const {
  HdfsAttempts attempts(*this);
  for (bool is_in_doubt = false;;) {
    ARROW_ASSIGN_OR_RAISE(HdfsReply reply, attempts.Send(request));
    is_in_doubt |= reply.is_in_doubt;
    reply.is_in_doubt = is_in_doubt;
    ARROW_ASSIGN_OR_RAISE(const bool goes_on, attempts.WaitAfter(reply));
    if (!goes_on) return reply;
  }
}

Result<std::optional<HdfsEntry>> WebHdfs::LookUp(const std::string& path) const {
  ARROW_ASSIGN_OR_RAISE(const HdfsReply reply, Send({"GET", "GETFILESTATUS", path}));
  if (reply.says_missing()) return std::nullopt;
  return ReadHdfsJson(reply, "look up", path, [](const Json& json) {
    return Result<std::optional<HdfsEntry>>(ReadEntry(json.at("FileStatus")));
  });
}

Result<std::vector<HdfsEntry>> WebHdfs::List(const std::string& directory) const {
  std::vector<HdfsEntry> entries;
  const auto read_page = [&](const Json& json) -> Result<bool> {
    const Json& listing = json.at("DirectoryListing");
    const size_t old_count = entries.size();
    for (const Json& status : listing.at("partialListing").at("FileStatuses").at("FileStatus")) {
      // A file is listed as its own only entry, without a name.
      HdfsEntry entry = ReadEntry(status);
      if (IsFileName(entry.name)) entries.push_back(std::move(entry));
    }
    const bool has_more = listing.at("remainingEntries").get<int64_t>() > 0;
    if (has_more && entries.size() == old_count)
      return Error(ErrorKind::kStorage, "a page that is not the last is empty");
    return has_more;
  };
  HdfsRequest request = {"GET", "LISTSTATUS_BATCH", directory};
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const HdfsReply reply, Send(request));
    if (reply.says_missing()) return std::vector<HdfsEntry>();
    ARROW_ASSIGN_OR_RAISE(const bool has_more, ReadHdfsJson(reply, "list", directory, read_page));
    if (!has_more) return entries;
    request.parameters["startAfter"] = entries.back().name;
  }
}

Result<std::string> WebHdfs::Read(const std::string& path, int64_t offset,
                                  std::optional<int64_t> length) const {
  HdfsRequest request = {"GET", "OPEN", path, {{"offset", std::to_string(offset)}}};
  if (length) request.parameters["length"] = std::to_string(*length);
  ARROW_ASSIGN_OR_RAISE(HdfsReply reply, Send(request));
  ARROW_RETURN_NOT_OK(reply.Check("read", path));
  return std::move(reply.response.body);
}

Status WebHdfs::MakeDirectories(const std::string& path) const {
  ARROW_ASSIGN_OR_RAISE(const HdfsReply reply,
                        Send({"PUT", "MKDIRS", path, cluster_->directory_attributes}));
  ARROW_ASSIGN_OR_RAISE(const bool is_made, ReadHdfsJson(reply, "create", path, ReadBoolean));
  return is_made ? Status::OK() : Error(ErrorKind::kStorage, "HDFS refuses to create {}", path);
}

Result<bool> WebHdfs::Delete(const std::string& path) const {
  ARROW_ASSIGN_OR_RAISE(const HdfsReply reply,
                        Send({"DELETE", "DELETE", path, {{"recursive", "false"}}}));
  if (reply.says_missing()) return false;
  return ReadHdfsJson(reply, "delete", path, ReadBoolean);
}

Status WebHdfs::DeletePresent(const std::string& path, bool with_contents) const {
  const HdfsRequest request = {.method = "DELETE",
                               .operation = "DELETE",
                               .path = path,
                               .parameters = {{"recursive", with_contents ? "true" : "false"}},
                               .may_overtake_itself = false};
  ARROW_ASSIGN_OR_RAISE(const std::optional<HdfsEntry> first, LookUp(path));
  if (!first) return Status::OK();
  for (HdfsAttempts attempts(*this);;) {
    ARROW_ASSIGN_OR_RAISE(const HdfsReply reply, attempts.Send(request));
    if (reply.response.may_still_arrive()) {
      return MakeError(
          StorageFailure::kUnansweredDelete,
          Format("cannot delete {}: the name node timed out, and may still delete it", path));
    }
    if (reply.says_missing()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const bool goes_on, attempts.WaitAfter(reply));
    if (!goes_on) return ReadHdfsJson(reply, "delete", path, ReadBoolean).status();
    ARROW_ASSIGN_OR_RAISE(const std::optional<HdfsEntry> entry, LookUp(path));
    if (!entry || !IsSameEntry(*first, *entry)) return Status::OK();
  }
}

// With an option, the name node says why it refuses, and never moves the source into a directory
// that has the target's name.
Result<HdfsReply> WebHdfs::SendRename(const std::string& source, const std::string& target,
                                      HdfsRename mode) const {
  const UrlQuery parameters = {
      {"destination", PathInHdfs(target)},
      {"renameoptions", mode == HdfsRename::kOverwrite ? "OVERWRITE" : "NONE"}};
  ARROW_ASSIGN_OR_RAISE(HdfsReply reply, Send({"PUT", "RENAME", source, parameters}));
  if (!reply.is_success() || reply.response.body.empty()) return reply;
  // A gateway that ignores the option reports a refusal as a success that holds false.
  ARROW_ASSIGN_OR_RAISE(const bool is_moved, ReadHdfsJson(reply, "move to", target, ReadBoolean));
  if (is_moved) return reply;
  return Error(ErrorKind::kStorage, "cannot move to {}: {} refuses, and does not say why", target,
               reply.server);
}

Status WebHdfs::Rename(const std::string& source, const std::string& target,
                       HdfsRename mode) const {
  ARROW_ASSIGN_OR_RAISE(const HdfsReply reply, SendRename(source, target, mode));
  if (reply.is_in_doubt && reply.says_missing()) {
    ARROW_ASSIGN_OR_RAISE(const auto at_source, LookUp(source));
    ARROW_ASSIGN_OR_RAISE(const auto at_target, LookUp(target));
    if (!at_source && at_target) return Status::OK();
  }
  return reply.Check("move to", target);
}

}  // namespace headrace
