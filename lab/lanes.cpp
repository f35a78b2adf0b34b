#include "lab/lanes.hpp"

#include <algorithm>
#include <utility>

namespace crosstalk {
namespace {

/// A port pauses above this, and resumes below half of it.
double pause_threshold(Rate rate) { return static_cast<double>(lab_congestion_control(rate).xoff); }

std::uint64_t place_of(const Packet& packet, int node) {
  return Seed(packet.flow).with(node).bits();
}

}  // namespace

Duration time_for(double bytes, Rate rate) {
  return scaled(std::chrono::seconds(1), bytes / rate.bytes_per_second());
}

Lanes::Lanes(const FaultyFabric& built, const LabOptions& options, std::span<LaneCounts> counts)
    : options_(options), counts_(counts), lanes_(counts.size()) {
  for (const Fabric::Link& link : built.fabric.links)
    if (built.fabric.is_nic(link.lower)) host_rate_ = std::max(host_rate_, *link.rate);
  for (int index = 0; index < std::ssize(lanes_); ++index) {
    const auto direction = LinkDirection::at_index(index);
    Lane& lane = lanes_[index];
    lane.rate = *built.fabric.links[direction.link()].rate;
    lane.from = built.fabric.sender_on(direction);
    lane.to = built.fabric.receiver_on(direction);
    lane.leaves_switch = !built.fabric.is_nic(lane.from);
    if (built.losses.contains(direction.link())) lane.loss = built.losses.at(direction.link());
  }
}

/// TCP's marking is a step. RoCE's is DCQCN's ramp, which ends before a port would pause, and
/// whose thresholds grow with a port's rate, as switches' are set to.
double Lanes::marking_probability(const Lane& lane, double queued) const {
  if (!options_.rdma) return queued > pause_threshold(lane.rate) / 2 ? 1 : 0;
  const CongestionControl ramp = lab_congestion_control(host_rate_);
  const double scale = std::max(lane.rate.bits_per_second / host_rate_.bits_per_second, 1.0);
  const double least = scale * static_cast<double>(ramp.kmin);
  const double most = scale * static_cast<double>(ramp.kmax);
  return queued > most ? 1 : ramp.pmax * (queued - least) / (most - least);
}

void Lanes::take(LinkDirection direction, Packet packet, Duration now) {
  Lane& lane = lanes_[direction.index()];
  Queue& queue = lane.queues.at(packet.traffic_class);
  const auto size = static_cast<double>(packet.bytes.size());
  if (lane.leaves_switch) {
    packet.is_marked = options_.ecn && Seed().with("mark").with(++taken_).fraction() <
                                           marking_probability(lane, queue.bytes);
    if (const auto seen = ingress_.find(place_of(packet, lane.from)); seen != ingress_.end())
      packet.ingress = seen->second;
    charge(packet, size, now);
  }
  queue.bytes += size;
  counts_[direction.index()]
      .backlog.at(packet.traffic_class)
      .store(queue.bytes, std::memory_order_relaxed);
  queue.packets.push_back(std::move(packet));
}

void Lanes::charge(const Packet& packet, double bytes, Duration now) {
  if (!packet.ingress) return;
  const LinkDirection ingress = *packet.ingress;
  Lane& feeder = lanes_[ingress.index()];
  Queue& queue = feeder.queues.at(packet.traffic_class);
  queue.held += bytes;
  if (!queue.paused_since && queue.held > pause_threshold(feeder.rate)) {
    queue.paused_since = now;
    ++counts_[ingress.index()].pauses.at(packet.traffic_class);
  } else if (queue.paused_since && queue.held < pause_threshold(feeder.rate) / 2) {
    count_paused_time(ingress, now);
    queue.paused_since.reset();
  }
}

void Lanes::count_paused_time(LinkDirection direction, Duration now) {
  for (int each = 0; each < lab_classes; ++each)
    if (auto& since = lanes_[direction.index()].queues.at(each).paused_since)
      counts_[direction.index()].paused.at(each) += now - std::exchange(*since, now);
}

Lanes::Queue* Lanes::next_queue(Lane& lane) {
  Queue* highest = nullptr;
  for (Queue& queue : lane.queues) {
    if (!queue.can_send()) continue;
    if (queue.credit >= static_cast<double>(queue.packets.front().bytes.size())) return &queue;
    highest = &queue;
  }
  return highest;
}

void Lanes::send_one(LinkDirection direction, Queue& queue, Duration now, const Deliver& deliver) {
  constexpr std::size_t most_flows_known = 1 << 20;
  Lane& lane = lanes_[direction.index()];
  Packet packet = std::move(queue.packets.front());
  queue.packets.pop_front();
  const auto size = static_cast<double>(packet.bytes.size());
  queue.bytes -= size;
  counts_[direction.index()]
      .backlog.at(packet.traffic_class)
      .store(queue.bytes, std::memory_order_relaxed);
  for (Queue& other : lane.queues)
    if (other.can_send()) other.credit += lab_class_floor * size;
  queue.credit = std::max(queue.credit - size, 0.0);
  lane.free_at = std::max(lane.free_at, now - time_for(burst_bytes(lane.rate), lane.rate)) +
                 time_for(size, lane.rate);
  charge(packet, -size, now);
  if (Seed().with(++sent_).fraction() < lane.loss) {
    ++counts_[direction.index()].corrupted;
    return;
  }
  if (ingress_.size() == most_flows_known) ingress_.clear();
  if (options_.lossless) ingress_[place_of(packet, lane.to)] = direction;
  deliver(direction, packet);
  if (packet.is_marked) ++counts_[direction.index()].marks;
}

std::optional<Duration> Lanes::send(Duration now, const Deliver& deliver) {
  for (int index = 0; index < std::ssize(lanes_); ++index) {
    const auto direction = LinkDirection::at_index(index);
    Lane& lane = lanes_[index];
    for (Queue* queue = next_queue(lane); queue != nullptr && lane.free_at <= now;
         queue = next_queue(lane))
      send_one(direction, *queue, now, deliver);
    count_paused_time(direction, now);
  }
  std::optional<Duration> due;
  for (Lane& lane : lanes_)
    if (next_queue(lane) != nullptr) due = std::min(due.value_or(lane.free_at), lane.free_at);
  return due;
}

}  // namespace crosstalk
