#pragma once

#include <optional>
#include <vector>

#include "bench/bootstrap/rank_state.hpp"
#include "core/units.hpp"

namespace crosstalk {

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

  // For the diagnosis of a hang. Peers are positions in the job, and `ranks` has their ranks.
  [[nodiscard]] virtual std::vector<MessageCount> message_counts() const { return {}; }
  [[nodiscard]] virtual std::string last_steps(const std::vector<int>& /*ranks*/) const {
    return "";
  }

  /// How long the last one took, where a GPU timed it.
  [[nodiscard]] virtual std::optional<Duration> device_time() const { return std::nullopt; }
};

}  // namespace crosstalk
