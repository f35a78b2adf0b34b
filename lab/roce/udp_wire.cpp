#include "lab/roce/udp_wire.hpp"

#include <arpa/inet.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "lab/lid_routes.hpp"
#include "lab/sandbox.hpp"
#include "lab/wiring.hpp"

namespace crosstalk::roce {
namespace {

constexpr int socket_room = 16 << 20;  // the kernel gives as much of it as it allows

sockaddr_in socket_address(std::uint32_t address, std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {address}};
}

void prepare_to_send(const Descriptor& socket) {
  ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDBUF, &socket_room, sizeof socket_room);
  // A NIC learns no path MTU, so one small link does not stop its packets on other paths.
  constexpr int ignore_path_mtu = IP_PMTUDISC_PROBE;
  ::setsockopt(socket.get(), IPPROTO_IP, IP_MTU_DISCOVER, &ignore_path_mtu, sizeof ignore_path_mtu);
}

/// The largest that fits beside the headers, as the kernel works it out for RoCE.
ibv_mtu rdma_mtu_within(int interface_mtu) {
  constexpr int headers = 96;
  int mtu = IBV_MTU_4096;
  while (mtu > IBV_MTU_256 && (128 << mtu) > interface_mtu - headers) --mtu;
  return static_cast<ibv_mtu>(mtu);
}

}  // namespace

bool has_carrier(const Descriptor& socket, const std::string& interface) {
  ifreq request{};
  interface.copy(request.ifr_name, IFNAMSIZ - 1);
  // The interface's flags follow its carrier only after up to a second.
  ethtool_value link{.cmd = ETHTOOL_GLINK};
  request.ifr_data = reinterpret_cast<char*>(&link);
  require_call(::ioctl(socket.get(), SIOCETHTOOL, &request) == 0, "read the state of " + interface);
  return link.data != 0;
}

UdpWire::UdpWire(const Layout::Port& port, Rate rate, std::vector<const LaneCounts*> cables,
                 std::optional<InfinibandPort> infiniband)
    : interface_(port.name),
      address_(::inet_addr(port.address.c_str())),
      rate_(rate),
      cables_(std::move(cables)),
      infiniband_(infiniband),
      in_(bound_socket(SOCK_DGRAM, 0, udp_port)),
      out_(bound_socket(SOCK_RAW, IPPROTO_RAW, 0)),
      router_(bound_socket(SOCK_DGRAM, 0, 0)) {
  constexpr int on = 1;
  ::setsockopt(in_.get(), IPPROTO_IP, IP_RECVTOS, &on, sizeof on);
  ::setsockopt(in_.get(), SOL_SOCKET, SO_RCVBUF, &socket_room, sizeof socket_room);
  prepare_to_send(out_);
}

Descriptor UdpWire::bound_socket(int type, int protocol, std::uint16_t port) const {
  Descriptor socket(::socket(AF_INET, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol));
  const sockaddr_in own = socket_address(infiniband_ ? INADDR_ANY : address_, port);
  // An InfiniBand port takes all that its cable brings, to whichever LID.
  const auto keep_to_cable = [&] {
    return ::setsockopt(socket.get(), SOL_SOCKET, SO_BINDTODEVICE, interface_.data(),
                        static_cast<socklen_t>(interface_.size())) == 0;
  };
  require_call(socket && (!infiniband_ || keep_to_cable()) &&
                   ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&own), sizeof own) == 0,
               "open the sockets of an RDMA NIC");
  return socket;
}

void UdpWire::open_members() {
  for (int member = 0; member < std::ssize(cables_); ++member) {
    const Descriptor& socket = members_.emplace_back(
        ::socket(AF_INET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, IPPROTO_RAW));
    const int mark = mark_of_member(member);
    require_call(socket && ::setsockopt(socket.get(), SOL_SOCKET, SO_MARK, &mark, sizeof mark) == 0,
                 "open the sockets of a bond");
    prepare_to_send(socket);
  }
}

/// A packet that cannot leave is lost, as it would be on a cable.
void UdpWire::send(const Datagram& datagram) {
  iphdr ip{};
  ip.version = IPVERSION;
  ip.ihl = sizeof ip / 4;
  ip.tos = datagram.tos;
  ip.frag_off = htons(IP_DF);
  ip.ttl = datagram.ttl;
  ip.protocol = IPPROTO_UDP;
  ip.saddr = address_;
  ip.daddr = datagram.peer;
  // A port loops back what it sends to itself.
  if (infiniband_)
    ip.daddr = infiniband_->has_lid(datagram.peer)
                   ? address_
                   : htonl(address_of_lid(static_cast<int>(datagram.peer)));
  udphdr udp{};
  udp.source = htons(datagram.source_port);
  udp.dest = htons(udp_port);
  udp.len = htons(static_cast<std::uint16_t>(sizeof udp + datagram.bytes.size()));
  sockaddr_in to = socket_address(ip.daddr, 0);
  std::array<iovec, 3> parts{
      {{&ip, sizeof ip},
       {&udp, sizeof udp},
       {const_cast<std::uint8_t*>(datagram.bytes.data()), datagram.bytes.size()}}};
  const msghdr message{.msg_name = &to,
                       .msg_namelen = sizeof to,
                       .msg_iov = parts.data(),
                       .msg_iovlen = parts.size()};
  const bool names_member = datagram.member && ip.daddr != address_;
  ::sendmsg((names_member ? members_.at(*datagram.member) : out_).get(), &message, 0);
}

std::optional<Datagram> UdpWire::receive() {
  std::array<std::uint8_t, 2 * std::size_t{bytes_in(IBV_MTU_4096)}> buffer;
  iovec part{buffer.data(), buffer.size()};
  sockaddr_in from{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_name = &from,
                 .msg_namelen = sizeof from,
                 .msg_iov = &part,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  const ssize_t size = ::recvmsg(in_.get(), &message, 0);
  if (size < 0) return std::nullopt;
  return Datagram{.peer = from.sin_addr.s_addr,
                  .source_port = ntohs(from.sin_port),
                  .tos = *CMSG_DATA(reinterpret_cast<cmsghdr*>(control.data())),
                  .bytes = {buffer.begin(), buffer.begin() + size}};
}

/// The relay does the pausing. Its first queue stands for the NIC's own buffer.
bool UdpWire::is_paused(std::uint8_t tos) const {
  return std::ranges::any_of(
      cables_, [&](const LaneCounts* cable) { return cable->is_backed_up(class_of(tos), rate_); });
}

bool UdpWire::has_route_to(std::uint32_t address) const {
  const sockaddr_in to = socket_address(address, udp_port);
  return ::connect(router_.get(), reinterpret_cast<const sockaddr*>(&to), sizeof to) == 0;
}

PortState UdpWire::state() const {
  ifreq request{};
  interface_.copy(request.ifr_name, IFNAMSIZ - 1);
  require_call(::ioctl(in_.get(), SIOCGIFMTU, &request) == 0, "read the MTU of " + interface_);
  return {has_carrier(in_, interface_), rdma_mtu_within(request.ifr_mtu), address_, infiniband_};
}

}  // namespace crosstalk::roce
