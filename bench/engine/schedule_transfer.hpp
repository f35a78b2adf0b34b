#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "bench/engine/message_log.hpp"
#include "bench/memory/arena.hpp"
#include "bench/transports/connections.hpp"
#include "bench/transports/transfer.hpp"

namespace crosstalk {

/// Runs a schedule over a transport. Each step begins as soon as those it waits for have ended.
class ScheduleTransfer final : public Transfer {
 public:
  ScheduleTransfer(const Schedule& schedule, Arena& arena, Connections& connections,
                   MessageLog* messages = nullptr, MessageLog* marks = nullptr);

  /// Between iterations. `schedule` has the same steps, with other sizes.
  void resize_steps(const Schedule& schedule);

  void begin(bool reduce) override;
  bool advance(Duration poll_timeout) override;
  [[nodiscard]] bool is_sending() const override { return sending_ > 0; }
  [[nodiscard]] std::vector<MessageCount> message_counts() const override;
  [[nodiscard]] std::string last_steps(const std::vector<int>& ranks) const override;

 private:
  static constexpr StepId none = UINT32_MAX;
  static constexpr std::int32_t ended = -1;

  struct Node {
    Post post;
    Step::Kind kind = Step::Kind::join;
    int peer = 0;
    int is_payload_send = 0;
    bool is_marked = false;
    Duration length{0};
    StepId next_on_channel = none;  ///< may be posted only after this one
    std::uint32_t first_follower = 0;
    std::uint32_t end_follower = 0;
  };

  void release(StepId step);
  void end(StepId step);
  /// `since` is when compute that is now ready could have begun, if that is known.
  void run_ready(std::optional<Time> since = std::nullopt);
  void run_local(StepId step, std::optional<Time> since);
  /// Ends the compute that is over. Gives how long the transport may sleep without ending more
  /// late.
  Duration tend_compute(Duration poll_timeout);

  Arena& arena_;
  Connections& connections_;
  MessageLog* messages_;
  MessageLog* marks_;
  std::vector<std::pair<Time, StepId>> computing_;  ///< with when each will be over
  std::vector<Node> nodes_;
  std::vector<StepId> followers_;  ///< the steps that wait for each node's end, node by node
  std::vector<StepId> roots_;
  std::vector<std::int32_t> waits_at_start_;
  std::vector<std::int32_t> waits_;  ///< what each step still waits for, or `ended`
  std::vector<StepId> ready_;
  std::size_t ready_count_ = 0;
  std::size_t unfinished_ = 0;
  bool reduce_ = false;
  std::int64_t iteration_ = -2;  ///< the checked one, which comes first, is -1
  int sending_ = 0;
  std::array<StepId, 8> last_ended_{};
  std::size_t ended_messages_ = 0;
};

}  // namespace crosstalk
