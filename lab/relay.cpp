#include "lab/relay.hpp"

#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <atomic>
#include <cstring>

#include "core/error.hpp"
#include "lab/sandbox.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

/// A virtio_net_hdr. It carries "the checksum is not filled in" across the relay.
constexpr std::size_t offload_header = 10;
constexpr std::size_t ip_header_at = offload_header + ETH_HLEN;
// A ring, since only root may enlarge a socket's buffer. A frame holds a jumbo packet.
constexpr unsigned frame_size = 10240;
constexpr unsigned block_size = 1 << 17;
constexpr unsigned frames_per_block = block_size / frame_size;
constexpr unsigned blocks = 512;

Duration clock_now() { return std::chrono::steady_clock::now().time_since_epoch(); }

std::optional<iphdr> ip_header_of(const Packet& packet) {
  const std::vector<std::uint8_t>& bytes = packet.bytes;
  if (bytes.size() < ip_header_at + sizeof(iphdr) + 4 ||
      (bytes[ip_header_at - 2] << 8 | bytes[ip_header_at - 1]) != ETH_P_IP)
    return std::nullopt;
  iphdr header{};
  std::memcpy(&header, &bytes[ip_header_at], sizeof header);
  return header;
}

/// False if its sender does not use ECN.
bool mark_congested(Packet& packet) {
  iphdr header = ip_header_of(packet).value();
  if (IPTOS_ECN(header.tos) == IPTOS_ECN_NOT_ECT) return false;
  const unsigned added = IPTOS_ECN_CE - IPTOS_ECN(header.tos);
  header.tos |= IPTOS_ECN_CE;
  const unsigned sum = (~ntohs(header.check) & 0xffffU) + added;  // RFC 1624
  header.check = htons(static_cast<std::uint16_t>(~(sum + (sum >> 16))));
  std::memcpy(&packet.bytes[ip_header_at], &header, sizeof header);
  return true;
}

}  // namespace

bool is_relayed(const FaultyFabric& built, const LabOptions& options, int link) {
  return link < std::ssize(built.fabric.links) &&
         (options.lossless || options.ecn || built.losses.contains(link));
}

Relay::Relay(const FaultyFabric& built, const LabOptions& options, std::span<LaneCounts> counts)
    : lanes_(built, options, counts),
      socket_(::socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, htons(ETH_P_ALL))) {
  const auto set = [&](int name, const auto& value) {
    return ::setsockopt(socket_.get(), SOL_PACKET, name, &value, sizeof value) == 0;
  };
  require_call(socket_ && set(PACKET_VNET_HDR, 1) && set(PACKET_IGNORE_OUTGOING, 1) &&
                   set(PACKET_VERSION, int{TPACKET_V2}) &&
                   set(PACKET_RX_RING,
                       tpacket_req{block_size, blocks, frame_size, blocks * frames_per_block}),
               "pause, mark or lose packets without a packet socket");
  void* ring = ::mmap(nullptr, std::size_t{block_size} * blocks, PROT_READ | PROT_WRITE, MAP_SHARED,
                      socket_.get(), 0);
  require_call(ring != MAP_FAILED, "map its packet ring");
  ring_ = static_cast<std::uint8_t*>(ring);
  for (int index = 0; index < std::ssize(counts); ++index) {
    const auto direction = LinkDirection::at_index(index);
    interfaces_.push_back(static_cast<int>(::if_nametoindex(relay_port(direction).c_str())));
    directions_[interfaces_.back()] = direction;
  }
}

void Relay::receive(Duration now) {
  for (;; next_frame_ = (next_frame_ + 1) % (std::size_t{blocks} * frames_per_block)) {
    std::uint8_t* frame = ring_ + next_frame_ / frames_per_block * block_size +
                          next_frame_ % frames_per_block * frame_size;
    auto& header = *reinterpret_cast<tpacket2_hdr*>(frame);
    const std::atomic_ref status(header.tp_status);
    if ((status.load() & TP_STATUS_USER) == 0) return;
    const auto direction = directions_.find(
        reinterpret_cast<const sockaddr_ll*>(frame + TPACKET_ALIGN(sizeof header))->sll_ifindex);
    const std::uint8_t* start = frame + header.tp_mac;
    Packet packet{{start - offload_header, start + header.tp_snaplen}};
    status.store(TP_STATUS_KERNEL);
    if (direction == directions_.end()) continue;

    const auto ip = ip_header_of(packet);
    if (!ip) {
      transmit(direction->second, packet);
      continue;
    }
    std::uint32_t ports = 0;
    std::memcpy(&ports, &packet.bytes[ip_header_at + sizeof(iphdr)], sizeof ports);
    packet.flow = Seed(ports).with(ip->saddr).with(ip->daddr).with(ip->protocol).bits();
    packet.traffic_class = class_of(ip->tos);
    lanes_.take(direction->second, std::move(packet), now);
  }
}

/// A packet for a link that is down is lost, as it should be.
void Relay::transmit(LinkDirection direction, Packet& packet) const {
  packet.is_marked = packet.is_marked && mark_congested(packet);
  sockaddr_ll to{.sll_family = AF_PACKET, .sll_ifindex = interfaces_[direction.reversed().index()]};
  std::memcpy(&to.sll_protocol, &packet.bytes[ip_header_at - 2], sizeof to.sll_protocol);
  ::sendto(socket_.get(), packet.bytes.data(), packet.bytes.size(), 0,
           reinterpret_cast<const sockaddr*>(&to), sizeof to);
}

void Relay::warn_of_drops() {
  tpacket_stats counts{};
  socklen_t size = sizeof counts;
  ::getsockopt(socket_.get(), SOL_PACKET, PACKET_STATISTICS, &counts, &size);
  if (counts.tp_drops > 0 && !std::exchange(has_warned_, true))
    fmt::print(stderr,
               "crosstalk: warning: the lab fell behind and dropped packets; lower the rate, or "
               "use fewer flows\n");
}

void Relay::run(const std::function<void()>& publish) {
  const Lanes::Deliver deliver = [this](LinkDirection direction, Packet& packet) {
    transmit(direction, packet);
  };
  for (Duration next_publication{0};;) {
    const Duration now = clock_now();
    receive(now);
    const auto due = lanes_.send(now, deliver);
    if (now >= next_publication) {
      publish();
      warn_of_drops();
      next_publication = now + 10ms;
    }
    // Packets go in batches, which the burst has room for.
    const Duration wait = std::clamp<Duration>(due.value_or(next_publication) - now, 200us, 10ms);
    const timespec poll_timeout{0, wait.count()};
    pollfd watched{socket_.get(), POLLIN, 0};
    ::ppoll(&watched, 1, &poll_timeout, nullptr);
  }
}

}  // namespace crosstalk
