#pragma once

#include "core/subject.hpp"
#include "record/header.hpp"
#include "watch/readings.hpp"

namespace crosstalk {

/// What a port's counters say of one span. What was not counted has no value.
struct PortSpan {
  bool was_read = false;
  std::optional<double> out_bps;
  std::optional<double> in_bps;
  // The share of the time, in the worst priority:
  std::optional<double> paused;              ///< by the other end
  std::optional<double> pausing;             ///< the other end
  std::optional<double> pause_frames_per_s;  ///< received
  std::optional<double> storms;
  std::optional<double> flaps;
  std::optional<double> errors;
  bool is_down = false;       ///< at every reading; if it has none, at the latest
  std::string lost_counter;   ///< one of those, which could be read and now cannot
  std::string stuck_counter;  ///< one of those, which can count no higher
};

/// A NIC, or a switch's port.
struct WatchedPort {
  Subject subject;
  bool is_nic = false;
  PortSpan span;                ///< the latest
  std::optional<double> flaps;  ///< since the watch began
  std::optional<double> errors;
};

/// Turns readings into what each port did in a span.
class PortMeter {
 public:
  explicit PortMeter(const RecordHeader& header);

  void take(const Readings& readings);
  void close_span();
  [[nodiscard]] const std::vector<WatchedPort>& ports() const { return ports_; }

  enum class Signal {
    none,
    // Three counts of the same traffic, each of which misses some on some NICs.
    kernel_out,
    rdma_out,
    wire_out,
    kernel_in,
    rdma_in,
    wire_in,
    paused_us,
    pausing_us,
    pause_frames,
    storms,
    flaps,
    errors,
    link_up,
  };

 private:
  struct Track {
    Signal signal = Signal::none;
    std::size_t port = 0;
    CounterSampleRow last;
    bool is_lost = false;
    // In this span:
    bool was_read = false;
    bool was_up = false;
    double growth = 0;  ///< of a link's state: the times that it went down
    double seconds = 0;
  };

  static void add_to_span(PortSpan& span, const Track& track);
  void note_state(PortSpan& span, std::size_t row) const;

  const std::vector<CounterRow>& counters_;
  std::vector<Track> tracks_;  ///< of each counter
  std::vector<WatchedPort> ports_;
};

}  // namespace crosstalk
