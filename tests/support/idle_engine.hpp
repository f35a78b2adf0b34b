#pragma once

#include "bench/engine/async_max_reduce.hpp"
#include "bench/transports/connections.hpp"

// What the engine needs to run with no other rank and no network.
namespace crosstalk {

class SoleVoter final : public AsyncMaxReduce {
 public:
  void cast(Votes votes) override { votes_ = votes; }
  std::optional<Votes> result() override { return votes_; }

 private:
  Votes votes_{};
};

/// Ends every message at the next poll, unless it is cut.
class InstantConnections final : public Connections {
 public:
  void post(const Post& message) override { posted_.push_back(message.step); }
  std::span<const StepId> progress(Duration /*poll_timeout*/) override {
    most_in_flight = std::max(most_in_flight, posted_.size());
    if (is_cut) return {};
    ended_.clear();
    std::swap(posted_, ended_);
    return ended_;
  }
  [[nodiscard]] std::vector<FlowRow> flows() const override { return {}; }

  bool is_cut = false;
  std::size_t most_in_flight = 0;

 private:
  Steps posted_;
  Steps ended_;
};

}  // namespace crosstalk
