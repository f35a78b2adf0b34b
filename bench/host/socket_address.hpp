#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <optional>
#include <string>

namespace crosstalk {

/// An IPv4 or IPv6 address and a port. It is plain bytes, so ranks can exchange it.
class SocketAddress {
 public:
  SocketAddress() = default;
  explicit SocketAddress(const sockaddr& address);
  /// From numbers, as `text` gives them.
  static std::optional<SocketAddress> parse(const std::string& text);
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

template <class Value>
bool socket_option(int socket, int level, int name, const Value& value) {
  return ::setsockopt(socket, level, name, &value, sizeof value) == 0;
}

/// With several NICs in one subnet, the source address alone does not choose the way out.
void bind_to_interface(int socket, const std::string& interface);

/// Whether an interface of this network namespace has the address.
bool is_local_address(const std::string& text);

}  // namespace crosstalk
