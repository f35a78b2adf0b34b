#pragma once

#include <cstdint>
#include <vector>

#include "bench/engine/transfer.hpp"
#include "bench/memory/arena.hpp"
#include "bench/transports/transport.hpp"

namespace crosstalk {

/// Runs a schedule over a transport. Each step begins as soon as those it waits for have ended.
class ScheduleTransfer final : public Transfer {
 public:
  ScheduleTransfer(const Schedule& schedule, Arena& arena, Transport& transport);

  void begin(bool reduce) override;
  bool advance(Duration patience) override;
  [[nodiscard]] std::vector<int> awaited_peers() const override;

 private:
  static constexpr StepId none = UINT32_MAX;
  static constexpr std::int32_t ended = -1;

  struct Node {
    Post post;
    Step::Kind kind = Step::Kind::join;
    int peer = 0;
    StepId next_on_channel = none;  ///< may be posted only after this one
    std::uint32_t first_follower = 0;
    std::uint32_t end_follower = 0;
  };

  void release(StepId step);
  void end(StepId step);
  void run_ready();

  Arena& arena_;
  Transport& transport_;
  std::vector<Node> nodes_;
  std::vector<StepId> followers_;  ///< the steps that wait for each node's end, node by node
  std::vector<StepId> roots_;
  std::vector<std::int32_t> waits_at_start_;
  std::vector<std::int32_t> waits_;  ///< what each step still waits for, or `ended`
  std::vector<StepId> ready_;
  std::size_t ready_count_ = 0;
  std::size_t unfinished_ = 0;
  bool reduce_ = false;
};

}  // namespace crosstalk
