#pragma once

#include <cstdint>
#include <optional>

#include "bench/engine/async_max_reduce.hpp"
#include "bench/time.hpp"

namespace crosstalk {

/// How a job's ranks agree on the number of their last iteration. They hear at different moments
/// that the window is over, and one that stopped by the clock would leave the others waiting.
class LastIteration {
 public:
  virtual ~LastIteration() = default;

  /// Whether to run this iteration's transfer, or nothing while that is being agreed.
  virtual std::optional<bool> may_run(std::int64_t iteration, bool window_is_over) = 0;
  /// To be called now and then during an iteration.
  virtual void tend(bool window_is_over) = 0;
};

/// Once the window is over, each rank says how many iterations it has begun, and all run to the
/// highest. This costs nothing inside the window, but ranks must be able to vote mid-transfer.
class VoteAfterWindow final : public LastIteration {
 public:
  explicit VoteAfterWindow(AsyncMaxReduce& reduction) : reduction_(reduction) {}

  std::optional<bool> may_run(std::int64_t iteration, bool window_is_over) override;
  void tend(bool window_is_over) override;

 private:
  AsyncMaxReduce& reduction_;
  std::int64_t begun_ = 0;
  bool has_voted_ = false;
  std::optional<std::int64_t> total_;
};

/// For a transfer that blocks. At agreed iterations about 50 ms apart, ranks read the votes cast at
/// the one before, which have long arrived, and vote again on whether to stop.
class VoteAtCheckpoints final : public LastIteration {
 public:
  explicit VoteAtCheckpoints(AsyncMaxReduce& reduction) : reduction_(reduction) {}

  std::optional<bool> may_run(std::int64_t iteration, bool window_is_over) override;
  void tend(bool /*window_is_over*/) override {}

 private:
  AsyncMaxReduce& reduction_;
  std::int64_t checkpoint_ = 0;
  std::int64_t stride_ = 1;
  Time last_checkpoint_;
};

}  // namespace crosstalk
