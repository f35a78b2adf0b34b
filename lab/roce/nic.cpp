#include "lab/roce/nic.hpp"

#include <netinet/ip.h>

#include <algorithm>

#include "lab/lanes.hpp"

namespace crosstalk::roce {
namespace {

using namespace std::chrono_literals;

/// The kernel's label for a queue pair that has none.
std::uint32_t label_from_numbers(std::uint32_t own, std::uint32_t other) {
  std::uint64_t mixed = std::uint64_t{own} * other;
  mixed ^= mixed >> 20;
  mixed ^= mixed >> 40;
  return mixed & 0xfffff;
}

}  // namespace

Nic::Nic(const NicSettings& settings, PortState port, Wire& wire)
    : settings_(settings),
      dcqcn_(dcqcn_parameters({settings.rate.bits_per_second / settings.cables})),
      port_(port),
      wire_(wire) {}

void Nic::Qp::flush_if_failed() {
  if (!context.has_failed()) return;
  requester.flush();
  responder.flush();
}

void Nic::set_link(bool is_up) {
  if (port_.is_up && !is_up) ++counters_.link_downed;
  port_.is_up = is_up;
}

/// Each virtual lane is one of the lab's classes.
std::uint8_t Nic::tos_of(const Qp& qp) const {
  const ibv_ah_attr& path = qp.context.attributes.ah_attr;
  return port_.infiniband ? static_cast<std::uint8_t>(lane_of(path) << 5) : path.grh.traffic_class;
}

std::size_t Nic::counted_size(const Datagram& datagram) const {
  constexpr std::size_t variant_crc = 2;
  return port_.infiniband ? datagram.bytes.size() + variant_crc : datagram.frame_size();
}

Datagram Nic::datagram_from(const Qp& qp, std::vector<std::uint8_t> bytes) const {
  const ibv_qp_attr& attributes = qp.context.attributes;
  if (port_.infiniband) {
    set_pkey(bytes, port_.pkey(attributes.pkey_index));
    return {attributes.ah_attr.dlid, udp_port, tos_of(qp), IPDEFTTL,
            add_route_headers(*port_.infiniband, attributes.ah_attr, bytes)};
  }
  const ibv_global_route& route = attributes.ah_attr.grh;
  const std::uint32_t label = route.flow_label != 0 && !settings_.ignores_flow_label
                                  ? route.flow_label
                                  : label_from_numbers(qp.context.number, attributes.dest_qp_num);
  // With congestion control on, the NIC sets the ECN bits whatever the traffic class says.
  const int tos = settings_.has_dcqcn ? (route.traffic_class & ~IPTOS_ECN_MASK) | IPTOS_ECN_ECT0
                                      : route.traffic_class;
  return {address_in(route.dgid),
          ibv_flow_label_to_udp_sport(label),
          static_cast<std::uint8_t>(tos),
          route.hop_limit,
          std::move(bytes),
          qp.member};
}

void Nic::notify_of_congestion(Qp& qp, Duration now) {
  constexpr std::uint8_t cnp_tos = 48 << 2;  // mlx5's default DSCP for them
  ++counters_.np_ecn_marked_roce_packets;
  if (!settings_.has_dcqcn || now < qp.next_cnp) return;
  qp.next_cnp = now + dcqcn_.cnp_interval;
  ++counters_.np_cnp_sent;
  const RocePacket cnp{.kind = RocePacket::Kind::cnp, .qp = qp.context.attributes.dest_qp_num};
  answers_.emplace_back(now, datagram_from(qp, encode(cnp))).second.tos = cnp_tos;
}

Nic::Qp* Nic::receiver_of(const RocePacket& packet, const Datagram& datagram,
                          const std::optional<RouteHeaders>& headers) {
  const auto found = pairs_.find(packet.qp);
  if (found == pairs_.end()) return nullptr;
  const ibv_qp_attr& attributes = found->second.context.attributes;
  if (attributes.qp_state != IBV_QPS_RTR && attributes.qp_state != IBV_QPS_RTS) return nullptr;
  if (!pkeys_match(packet.pkey, port_.pkey(attributes.pkey_index))) {
    ++counters_.pkey_violations;
    return nullptr;
  }
  const bool is_expected = headers ? is_from_peer(*port_.infiniband, attributes.ah_attr, *headers)
                                   : datagram.peer == address_in(attributes.ah_attr.grh.dgid);
  return is_expected ? &found->second : nullptr;
}

void Nic::receive(const Datagram& datagram, Duration now) {
  std::optional<RouteHeaders> headers;
  if (port_.infiniband) {
    headers = read_route_headers(*port_.infiniband, datagram.bytes);
    if (!headers) return;
  }
  const auto packet = decode(headers ? headers->transport : datagram.bytes);
  if (!packet) return;
  counters_.rcv_bytes += counted_size(datagram);
  ++counters_.rcv_packets;
  Qp* const receiver = receiver_of(*packet, datagram, headers);
  if (receiver == nullptr) return;
  Qp& qp = *receiver;
  if (packet->kind == RocePacket::Kind::cnp) {
    ++(settings_.has_dcqcn ? counters_.rp_cnp_handled : counters_.rp_cnp_ignored);
    if (settings_.has_dcqcn) qp.limiter.on_cnp(now);
  } else if (packet->kind == RocePacket::Kind::acknowledge) {
    qp.requester.on_acknowledge(*packet, now);
  } else {
    if (IPTOS_ECN(datagram.tos) == IPTOS_ECN_CE) notify_of_congestion(qp, now);
    if (const auto answer = qp.responder.on_request(*packet))
      answers_.emplace_back(now, datagram_from(qp, encode(*answer)));
  }
  qp.flush_if_failed();
}

std::optional<Duration> Nic::expire_timers(Duration now) {
  std::optional<Duration> next;
  for (auto& [number, qp] : pairs_) {
    const auto deadline = qp.requester.ack_deadline();
    if (!deadline) continue;
    next = std::min(next.value_or(*deadline), *deadline);
    if (*deadline > now) continue;
    qp.requester.on_timeout(now);
    qp.flush_if_failed();
  }
  return next;
}

std::pair<Nic::Qp*, Duration> Nic::arbitrate(Duration earliest, Duration now) {
  constexpr Duration pause_poll = 200us;
  std::pair<Qp*, Duration> chosen{nullptr, Duration::max()};
  auto entry = pairs_.upper_bound(last_served_);
  for (std::size_t left = pairs_.size(); left > 0 && chosen.second > earliest; --left, ++entry) {
    if (entry == pairs_.end()) entry = pairs_.begin();
    Qp& qp = entry->second;
    const auto ready = qp.requester.ready_at();
    if (!ready) continue;
    Duration start = std::max({*ready, qp.limited_until, earliest});
    if (wire_.is_paused(tos_of(qp))) start = std::max(start, now + pause_poll);
    if (start < chosen.second) chosen = {&qp, start};
  }
  return chosen;
}

std::optional<Duration> Nic::start_packet(Duration now) {
  // A caller that comes late is made up for, by as much as the lab's links take at once. An idle
  // port saves up nothing.
  const Duration earliest =
      std::max(free_at_, now - time_for(burst_bytes(settings_.rate), settings_.rate));
  auto [qp, start] = arbitrate(earliest, now);
  if (!answers_.empty() && answers_.front().first <= start) {
    start = std::max(answers_.front().first, earliest);
    leaving_ = std::move(answers_.front().second);
    answers_.pop_front();
  } else if (qp == nullptr) {
    return std::nullopt;
  } else if (start > now) {
    return start;
  } else if (auto bytes = qp->requester.next_packet(now)) {
    leaving_ = datagram_from(*qp, std::move(*bytes));
    const auto size = static_cast<double>(leaving_->wire_size());
    qp->limited_until = start + time_for(size, Rate{8 * qp->limiter.rate_at(now)});
    qp->limiter.on_sent(size);
    last_served_ = qp->context.number;
  } else {
    qp->flush_if_failed();
    return now;
  }
  free_at_ = start + time_for(static_cast<double>(leaving_->wire_size()), settings_.rate);
  return free_at_;
}

std::optional<Duration> Nic::transmit(Duration now) {
  // No sleep is as short as this, so a small packet is not made to wait for one.
  constexpr Duration too_soon_to_wait = 20us;
  expire_timers(now);
  std::optional<Duration> due = leaving_ ? free_at_ : now;
  while (due && *due <= now + (leaving_ ? too_soon_to_wait : 0ns)) {
    if (leaving_) {
      counters_.xmit_bytes += counted_size(*leaving_);
      ++counters_.xmit_packets;
      wire_.send(*std::exchange(leaving_, std::nullopt));
    }
    due = start_packet(now);
  }
  const auto timeout = expire_timers(now);
  return due && timeout ? std::min(due, timeout) : due ? due : timeout;
}

}  // namespace crosstalk::roce
