#pragma once

#include <span>
#include <utility>

#include "bench/transports/connections.hpp"

namespace crosstalk {

/// The messages that have ended and that the engine has not yet been told of.
class EndedSteps {
 public:
  explicit EndedSteps(std::size_t channels) {
    ended_.reserve(channels * Connections::depth);
    taken_.reserve(ended_.capacity());
  }

  [[nodiscard]] bool any_ended() const { return !ended_.empty(); }

  /// Valid until the next call.
  std::span<const StepId> take_ended() {
    taken_.clear();
    std::swap(taken_, ended_);
    return taken_;
  }

 protected:
  void end(StepId step) { ended_.push_back(step); }

 private:
  Steps ended_;
  Steps taken_;
};

}  // namespace crosstalk
