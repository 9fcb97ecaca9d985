#include "catalog/hive/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/error.h"
#include "base/interrupts.h"

namespace headrace::hive {
namespace {

Status SocketError(int number = errno) {
  return MakeError(ErrorKind::kStorage, std::generic_category().message(number));
}

bool MustTryAgain() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

std::string Address::ToString() const {
  return host.find(':') == std::string::npos ? Format("{}:{}", host, port)
                                             : Format("[{}]:{}", host, port);
}

Result<std::unique_ptr<Socket>> Socket::Connect(const Address& address, int64_t timeout_millis) {
  addrinfo wanted = {};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  const int code =
      ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &wanted, &first);
  if (code != 0) return MakeError(ErrorKind::kStorage, ::gai_strerror(code));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, ::freeaddrinfo);

  const auto connect_to = [&](const addrinfo& place) -> Result<std::unique_ptr<Socket>> {
    const int descriptor = ::socket(place.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0) return SocketError();
    auto socket = std::make_unique<Socket>(descriptor);
    socket->SetTimeout(timeout_millis);
    const int on = 1;
    ::setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    ::setsockopt(descriptor, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));
    if (::connect(descriptor, place.ai_addr, place.ai_addrlen) != 0 && errno != EINPROGRESS)
      return SocketError();
    ARROW_RETURN_NOT_OK(socket->WaitFor(POLLOUT));
    int error = 0;
    socklen_t size = sizeof(error);
    if (::getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &error, &size) != 0) return SocketError();
    if (error != 0) return SocketError(error);
    return socket;
  };
  for (const addrinfo* place = first;; place = place->ai_next) {
    Result<std::unique_ptr<Socket>> socket = connect_to(*place);
    if (socket.ok() || place->ai_next == nullptr) return socket;
  }
}

Socket::~Socket() { ::close(descriptor_); }

void Socket::SetTimeout(int64_t millis) {
  constexpr std::chrono::milliseconds kLongest = std::chrono::years(1);  // The sum cannot overflow.
  deadline_ =
      std::chrono::steady_clock::now() + std::min(std::chrono::milliseconds(millis), kLongest);
}

Status Socket::WaitFor(int16_t events) const {
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    const auto now = std::chrono::steady_clock::now();
    if (now >= deadline_ || (now - start > kSilenceAfterInterrupt && IsInterrupted()))
      return SocketError(ETIMEDOUT);
    pollfd watched = {descriptor_, events, 0};
    const int ready_count = ::poll(&watched, 1, static_cast<int>(kInterruptPollInterval.count()));
    if (ready_count > 0) return Status::OK();
    if (ready_count < 0 && errno != EINTR) return SocketError();
  }
}

Status Socket::Send(std::string_view bytes) {
  while (!bytes.empty()) {
    ARROW_RETURN_NOT_OK(WaitFor(POLLOUT));
    const ssize_t size = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (size < 0 && !MustTryAgain()) return SocketError();
    if (size > 0) bytes.remove_prefix(size);
  }
  return Status::OK();
}

Result<std::string_view> Socket::Peek() {
  buffer_.resize(size_t{64} << 10);
  while (unread_.empty()) {
    ARROW_RETURN_NOT_OK(WaitFor(POLLIN));
    const ssize_t size = ::recv(descriptor_, buffer_.data(), buffer_.size(), 0);
    if (size == 0) return MakeError(ErrorKind::kStorage, "the connection was closed");
    if (size < 0 && !MustTryAgain()) return SocketError();
    if (size > 0) unread_ = std::string_view(buffer_.data(), size);
  }
  return unread_;
}

Status Socket::Receive(std::span<char> target) {
  while (!target.empty()) {
    ARROW_RETURN_NOT_OK(Peek());
    const size_t size = unread_.copy(target.data(), target.size());
    unread_.remove_prefix(size);
    target = target.subspan(size);
  }
  return Status::OK();
}

bool Socket::IsIdle() const {
  pollfd watched = {descriptor_, POLLIN, 0};
  return unread_.empty() && ::poll(&watched, 1, 0) == 0;
}

}  // namespace headrace::hive
