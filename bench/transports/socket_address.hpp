#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <string>

namespace crosstalk {

/// An IPv4 or IPv6 address and a port. It is plain bytes, so ranks can exchange it.
class SocketAddress {
 public:
  SocketAddress() = default;
  explicit SocketAddress(const sockaddr& address);
  static SocketAddress local_end(int socket) { return end_of(socket, ::getsockname); }
  static SocketAddress remote_end(int socket) { return end_of(socket, ::getpeername); }

  [[nodiscard]] int family() const { return any_.sin6_family; }
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&any_); }
  [[nodiscard]] socklen_t size() const;
  [[nodiscard]] int port() const { return ntohs(any_.sin6_port); }
  [[nodiscard]] SocketAddress with_port(int port) const;
  /// The address alone, in numbers.
  [[nodiscard]] std::string text() const;

 private:
  static SocketAddress end_of(int socket, int (*ask)(int, sockaddr*, socklen_t*));

  sockaddr_in6 any_{};  ///< both families keep family and port in the same place
};

}  // namespace crosstalk
