#pragma once

#include <optional>
#include <vector>

#include "bench/bootstrap/rank_state.hpp"
#include "bench/time.hpp"
#include "core/units.hpp"
#include "record/phase_rows.hpp"

namespace crosstalk {

/// A transfer as a GPU timed it.
struct DeviceTiming {
  Time end;
  Duration length{0};
};

/// One rank's communication in one iteration, to be run again and again.
class Transfer {
 public:
  virtual ~Transfer() = default;

  /// `reduce` is whether to do the arithmetic as well as move the bytes.
  virtual void begin(bool reduce) = 0;
  /// True once it is done. While nothing moves, it may sleep for `poll_timeout`.
  virtual bool advance(Duration poll_timeout) = 0;
  /// Whether a message with payload is on its way from this rank.
  [[nodiscard]] virtual bool is_sending() const { return false; }

  /// Of a library's own collective, where it was steered.
  [[nodiscard]] virtual std::vector<FlowRow> known_flows() const { return {}; }

  // For the diagnosis of a hang. Peers are positions in the job, and `ranks` has their ranks.
  [[nodiscard]] virtual std::vector<MessageCount> message_counts() const { return {}; }
  [[nodiscard]] virtual std::string last_steps(const std::vector<int>& /*ranks*/) const {
    return "";
  }

  /// Whether a library's thread needs this rank's core, so that the rank must yield as it spins.
  [[nodiscard]] virtual bool shares_core() const { return false; }

  /// Lets `begin` queue the next transfer too, so that a GPU goes from one straight to the other.
  virtual void start_queueing_ahead() {}
  /// True if one is queued, which every rank must still run.
  virtual bool stop_queueing_ahead() { return false; }
  /// Of the last one.
  [[nodiscard]] virtual std::optional<DeviceTiming> device_timing() const { return std::nullopt; }
};

}  // namespace crosstalk
