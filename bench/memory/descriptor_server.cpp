#include "bench/memory/descriptor_server.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <cstring>
#include <random>

#include "bench/host/machine.hpp"
#include "bench/time.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

sockaddr_un address_of_server(std::uint64_t name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("crosstalk/files/{:x}", name).copy(&address.sun_path[1], sizeof address.sun_path - 1);
  return address;
}

Descriptor unix_socket() { return Descriptor(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)); }

void limit_waits(const Descriptor& socket, int limit_s) {
  const timeval limit{limit_s, 0};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
}

/// One byte, with room for one descriptor beside it.
struct DescriptorMessage {
  DescriptorMessage() = default;
  DescriptorMessage(const DescriptorMessage&) = delete;
  DescriptorMessage& operator=(const DescriptorMessage&) = delete;

  char byte = 0;
  iovec part{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &part,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

struct DescriptorRequest {
  std::uint64_t key = 0;
  std::int64_t descriptor = -1;
};

ServerAddress new_server_address() {
  std::random_device device;
  std::uniform_int_distribution<std::uint64_t> any(1);
  return {any(device), any(device)};
}

}  // namespace

DescriptorServer::DescriptorServer() : address_(new_server_address()), listener_(unix_socket()) {
  const sockaddr_un address = address_of_server(address_.name);
  if (!listener_ ||
      ::bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(listener_.get(), SOMAXCONN) != 0)
    throw RunError("cannot open a Unix socket to share memory through: {}", errno_text());
  thread_ = std::jthread([this] { serve(); });
}

DescriptorServer::~DescriptorServer() { ::shutdown(listener_.get(), SHUT_RDWR); }

void DescriptorServer::offer(int descriptor, std::uint64_t inode) {
  const std::scoped_lock lock(mutex_);
  offers_[descriptor] = inode;
}

bool DescriptorServer::is_offered(int descriptor) {
  const std::scoped_lock lock(mutex_);
  struct stat status {};
  return offers_.contains(descriptor) && ::fstat(descriptor, &status) == 0 &&
         status.st_ino == offers_[descriptor];
}

void DescriptorServer::serve() {
  unbind_thread();
  while (true) {
    const Descriptor caller(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!caller && errno == EINVAL) return;
    if (!caller) {
      nap();
      continue;
    }
    limit_waits(caller, 10);
    DescriptorRequest request;
    if (::recv(caller.get(), &request, sizeof request, 0) != sizeof request ||
        request.key != address_.key)
      continue;
    const int wanted = static_cast<int>(request.descriptor);
    if (!is_offered(wanted)) continue;
    DescriptorMessage message;
    cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
    rights->cmsg_len = CMSG_LEN(sizeof wanted);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &wanted, sizeof wanted);
    ::sendmsg(caller.get(), &message.header, MSG_NOSIGNAL);
  }
}

Descriptor fetch_descriptor(ServerAddress server, int descriptor) {
  const Descriptor socket = unix_socket();
  const sockaddr_un address = address_of_server(server.name);
  limit_waits(socket, 30);
  const DescriptorRequest request{server.key, descriptor};
  DescriptorMessage message;
  if (!socket ||
      ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::send(socket.get(), &request, sizeof request, MSG_NOSIGNAL) < 0 ||
      ::recvmsg(socket.get(), &message.header, MSG_CMSG_CLOEXEC) < 0)
    return {};
  const cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  errno = EACCES;
  if (rights == nullptr) return {};
  std::memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
  return Descriptor(descriptor);
}

}  // namespace crosstalk
