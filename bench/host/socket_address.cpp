#include "bench/host/socket_address.hpp"

#include <netdb.h>

#include <array>
#include <cstring>

#include "core/descriptor.hpp"

namespace crosstalk {

SocketAddress::SocketAddress(const sockaddr& address) {
  any_.sin6_family = address.sa_family;
  std::memcpy(&any_, &address, size());
}

SocketAddress SocketAddress::end_of(int socket, int (*ask)(int, sockaddr*, socklen_t*)) {
  SocketAddress address;
  socklen_t size = sizeof address.any_;
  ask(socket, reinterpret_cast<sockaddr*>(&address.any_), &size);
  return address;
}

std::optional<SocketAddress> SocketAddress::parse(const std::string& text) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST};
  addrinfo* found = nullptr;
  if (::getaddrinfo(text.c_str(), nullptr, &hints, &found) != 0) return std::nullopt;
  const SocketAddress address(*found->ai_addr);
  ::freeaddrinfo(found);
  return address;
}

void bind_to_interface(int socket, const std::string& interface) {
  ::setsockopt(socket, SOL_SOCKET, SO_BINDTODEVICE, interface.data(),
               static_cast<socklen_t>(interface.size()));
}

socklen_t SocketAddress::size() const {
  return family() == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
}

SocketAddress SocketAddress::with_port(int port) const {
  SocketAddress address = *this;
  address.any_.sin6_port = htons(static_cast<in_port_t>(port));
  return address;
}

std::string SocketAddress::text() const {
  std::array<char, NI_MAXHOST> name{};
  ::getnameinfo(get(), size(), name.data(), name.size(), nullptr, 0, NI_NUMERICHOST);
  return name.data();
}

bool is_local_address(const std::string& text) {
  const auto address = SocketAddress::parse(text);
  if (!address) return false;
  const Descriptor probe(::socket(address->family(), SOCK_DGRAM | SOCK_CLOEXEC, 0));
  return probe && ::bind(probe.get(), address->get(), address->size()) == 0;
}

}  // namespace crosstalk
