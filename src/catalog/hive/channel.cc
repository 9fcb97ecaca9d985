#include "catalog/hive/channel.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/interrupts.h"
#include "base/process_local.h"
#include "base/text.h"

namespace headrace::hive {
namespace {

constexpr int64_t kConnectTimeoutMillis = 20'000;
constexpr int kMostSends = 3;

// The connections that no call is using.
class IdleSockets {
 public:
  std::unique_ptr<Socket> Take(const Channel* channel) {
    const std::scoped_lock lock(mutex_);
    while (auto entry = sockets_.extract(channel)) {
      if (entry.mapped()->IsIdle()) return std::move(entry.mapped());
    }
    return nullptr;
  }

  void Keep(const Channel* channel, std::unique_ptr<Socket> socket) {
    constexpr size_t kMostOfOneChannel = 4;  // Each takes a thread of the server's.
    const std::scoped_lock lock(mutex_);
    if (sockets_.count(channel) < kMostOfOneChannel) sockets_.emplace(channel, std::move(socket));
  }

  void Close(const Channel* channel) {
    const std::scoped_lock lock(mutex_);
    sockets_.erase(channel);
  }

 private:
  std::mutex mutex_;
  std::multimap<const Channel*, std::unique_ptr<Socket>> sockets_;
};

// A server that expects another transport complains in that transport's own way.
Status CheckIsPlainThrift(std::string_view reply_start) {
  std::string_view demand;
  if (reply_start[0] == '\x03' || reply_start[0] == '\x04')
    demand = "Kerberos or another SASL login";
  if (reply_start[0] == '\x15') demand = "TLS";
  if (reply_start[0] == 'H') demand = "HTTP";
  if (demand.empty()) return Status::OK();
  return Error(ErrorKind::kUnsupported, "it demands {}, which is not supported", demand);
}

// All of Hive's exceptions, and Thrift's own, have their message as field 1. Some append a stack
// trace to it.
Status ErrorOf(std::string_view method, const thrift::Value& exception) {
  constexpr size_t kMostCharacters = 500;
  std::string message = exception[1].text();
  std::ranges::replace_if(message, [](char c) { return static_cast<uint8_t>(c) < ' '; }, ' ');
  return Error(ErrorKind::kStorage, "the Hive metastore refused {}: {}", method,
               IsUtf8(message) ? FirstCodePoints(message, kMostCharacters) : Quote(message));
}

// After an error, the socket is of no more use.
Result<Reply> Exchange(Socket& socket, std::string_view method, const thrift::Value& arguments) {
  using Kind = thrift::Message::Kind;
  ARROW_RETURN_NOT_OK(
      socket.Send(thrift::Encode({Kind::kCall, std::string(method), 0, arguments})));
  ARROW_ASSIGN_OR_RAISE(const std::string_view start, socket.Peek());
  ARROW_RETURN_NOT_OK(CheckIsPlainThrift(start));
  ARROW_ASSIGN_OR_RAISE(const thrift::Message message, thrift::Decode([&](std::span<char> target) {
                          return socket.Receive(target);
                        }));
  if (message.kind == Kind::kCall || message.method != method)
    return MakeError(ErrorKind::kStorage, "the reply is to another call");
  if (message.kind == Kind::kException) return Reply{-1, ErrorOf(method, message.body), {}};
  for (const thrift::Value& field : message.body.items()) {
    if (field.id() != 0) return Reply{field.id(), ErrorOf(method, field), {}};
  }
  return Reply{0, Status::OK(), message.body[0]};
}

}  // namespace

Channel::~Channel() { ProcessLocal<IdleSockets>().Close(this); }

// The first call also shows that the server is alive, before any that could not be sent again.
Result<std::unique_ptr<Socket>> Channel::ConnectTo(const Address& address) const {
  using thrift::Value;
  const int64_t timeout_millis = std::min(kConnectTimeoutMillis, options_.call_timeout_millis);
  ARROW_ASSIGN_OR_RAISE(std::unique_ptr<Socket> socket, Socket::Connect(address, timeout_millis));
  // As in Hive's own client, a server that does not care for the user may refuse this.
  const Value user = Value::Struct({{1, Value::Text(options_.user)}, {2, Value::TextList({})}});
  ARROW_RETURN_NOT_OK(Exchange(*socket, "set_ugi", user));
  for (const auto& [key, value] : options_.session_settings) {
    const Value setting = Value::Struct({{1, Value::Text(key)}, {2, Value::Text(value)}});
    ARROW_RETURN_NOT_OK(Exchange(*socket, "setMetaConf", setting));
  }
  return socket;
}

Result<std::unique_ptr<Socket>> Channel::Connect() const {
  if (std::unique_ptr<Socket> idle = ProcessLocal<IdleSockets>().Take(this)) return idle;
  const std::vector<Address>& addresses = options_.addresses;
  std::vector<std::string> faults;
  for (int32_t round = 0; round < options_.connect_rounds; ++round) {
    if (round > 0 && !SleepInterruptibly(options_.round_delay_millis).ok()) break;
    faults.clear();
    for (size_t i = failure_count_; faults.size() < addresses.size(); failure_count_ = ++i) {
      const Address& address = addresses[i % addresses.size()];
      Result<std::unique_ptr<Socket>> socket = ConnectTo(address);
      if (socket.ok()) return socket;
      if (KindOf(socket.status()) == ErrorKind::kUnsupported)
        return Annotate(socket.status(), "cannot use the Hive metastore at " + address.ToString());
      faults.push_back(Format("{}: {}", address.ToString(), socket.status().message()));
    }
  }
  return Error(ErrorKind::kStorage, "cannot reach the Hive metastore at {}",
               JoinText(faults, "; nor at "));
}

Result<Reply> Channel::Call(std::string_view method, const thrift::Value& arguments,
                            Resend resend) const {
  for (int send_count = 1;; ++send_count) {
    ARROW_ASSIGN_OR_RAISE(std::unique_ptr<Socket> socket, Connect());
    socket->SetTimeout(options_.call_timeout_millis);
    Result<Reply> reply = Exchange(*socket, method, arguments);
    if (reply.ok()) {
      ProcessLocal<IdleSockets>().Keep(this, std::move(socket));
      return reply;
    }
    ProcessLocal<IdleSockets>().Close(this);
    ++failure_count_;
    if (resend == Resend::kHarmless && send_count < kMostSends) continue;
    return Error(resend == Resend::kNever ? ErrorKind::kCommitUnknown : ErrorKind::kStorage,
                 "the Hive metastore did not answer {}: {}", method, reply.status().message());
  }
}

}  // namespace headrace::hive
