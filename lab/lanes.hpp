#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/congestion_control.hpp"
#include "core/random.hpp"
#include "lab/faults.hpp"
#include "lab/options.hpp"

namespace crosstalk {

/// A packet's class is the top three bits of its DSCP, and the highest goes first.
inline constexpr int lab_classes = 8;
constexpr int class_of(std::uint8_t tos) { return tos >> 5; }
/// The share of a link that a waiting class gets however busy those above it are.
inline constexpr double lab_class_floor = 0.05;

Duration time_for(double bytes, Rate rate);

/// What has happened on one direction of a link. Its receiver sends the pauses.
struct LaneCounts {
  std::array<std::int64_t, lab_classes> pauses{};
  std::array<Duration, lab_classes> paused{};
  std::array<std::atomic<double>, lab_classes> backlog{};  ///< the bytes that wait to be sent
  std::int64_t marks = 0;
  std::int64_t corrupted = 0;

  /// Whether a class has more waiting than a sender that keeps to the link's rate would leave.
  [[nodiscard]] bool is_backed_up(int traffic_class, Rate rate) const {
    return backlog.at(traffic_class).load(std::memory_order_relaxed) >= burst_bytes(rate);
  }
};

struct Packet {
  std::vector<std::uint8_t> bytes;  ///< the kernel's offload header, and then the frame
  std::uint64_t flow = 0;           ///< stands for its addresses and ports
  int traffic_class = 0;
  bool is_marked = false;  ///< with ECN
  std::optional<LinkDirection>
      ingress;  ///< the direction by which it entered the switch that holds it
};

/// The queues at the sending end of each link's two directions.
///
/// Each is first in, first out within a class. As in a switch, a packet is charged to the port
/// that it came in by, and a port that holds too much pauses that class of its link's far end.
class Lanes {
 public:
  using Deliver = std::function<void(LinkDirection direction, Packet&)>;

  /// `counts` has an entry for each direction.
  Lanes(const FaultyFabric& built, const LabOptions& options, std::span<LaneCounts> counts);

  void take(LinkDirection direction, Packet packet, Duration now);
  /// Sends what is due, and gives when more will be.
  std::optional<Duration> send(Duration now, const Deliver& deliver);

 private:
  struct Queue {
    std::deque<Packet> packets;
    double bytes = 0;
    double credit = 0;  ///< towards its floor
    double held = 0;    ///< of what it has sent, the bytes that the next switch still has
    std::optional<Duration> paused_since;

    [[nodiscard]] bool can_send() const { return !packets.empty() && !paused_since; }
  };
  struct Lane {
    std::array<Queue, lab_classes> queues;
    Rate rate;
    double loss = 0;
    bool leaves_switch = false;
    int from = 0;
    int to = 0;
    Duration free_at{0};
  };

  [[nodiscard]] double marking_probability(const Lane& lane, double queued) const;
  static Queue* next_queue(Lane& lane);
  void send_one(LinkDirection direction, Queue& queue, Duration now, const Deliver& deliver);
  void charge(const Packet& packet, double bytes, Duration now);
  void count_paused_time(LinkDirection direction, Duration now);

  LabOptions options_;
  Rate host_rate_;
  std::span<LaneCounts> counts_;
  std::vector<Lane> lanes_;
  std::unordered_map<std::uint64_t, LinkDirection> ingress_;  ///< by switch and flow, as last seen
  std::uint64_t taken_ = 0;
  std::uint64_t sent_ = 0;
};

}  // namespace crosstalk
