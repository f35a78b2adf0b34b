#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "bench/bootstrap/rank_state.hpp"
#include "bench/time.hpp"

namespace crosstalk {

/// What a rank's main thread is doing, for its watchdog to read whatever that thread is stuck in.
class RankStatus {
 public:
  /// A stage that outlasts `limit` is a hang.
  void enter(std::string stage, Duration limit = Duration::max(), bool uses_nic = false);
  /// A wait that outlasts `timeout` is looked into, and a transfer that outlasts `limit` is a hang.
  void set_timeouts(Duration timeout, Duration limit);
  /// A `BlockingCall` that outlasts twice `timeout` is a hang. `set_timeouts` calls this too.
  void limit_calls(Duration timeout);

  void begin_transfer(Time time) { transferring_since_.store(time, std::memory_order_relaxed); }
  void end_transfer() { transferring_since_.store(Time(), std::memory_order_relaxed); }
  void describe_transfer(std::vector<MessageCount> counts, std::string last_steps);
  void give_up(std::string failure);

  /// Marks a wait for other ranks, for as long as it lives.
  class Wait {
   public:
    Wait();
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;
    ~Wait();

   private:
    Time outer_;
  };

  /// Bounds one step of a stage, for as long as it lives.
  class Limit {
   public:
    explicit Limit(Duration length);
    Limit(const Limit&) = delete;
    Limit& operator=(const Limit&) = delete;
    ~Limit();

   private:
    Time outer_;
  };

  [[nodiscard]] RankState state() const;
  [[nodiscard]] Duration timeout() const;

  /// Ends `StartWatch`'s deadlines. Every launch that may outlast them must set it.
  std::atomic<bool> has_started = false;
  /// In a stage with no limit. It is for a watchdog that cannot ask what the others are doing.
  std::atomic<Duration> longest_wait = Duration::max();

 private:
  std::atomic<Time> transferring_since_;
  std::atomic<Time> waiting_since_;
  std::atomic<Duration> call_limit_{std::chrono::minutes(1)};
  std::atomic<Time> step_due_ = Time::max();
  mutable std::mutex mutex_;
  RankState state_{.stage = "starting"};
  Time entered_ = now();
  Time described_;
  Time failed_;
  Duration stage_limit_ = Duration::max();
  Duration timeout_ = std::chrono::seconds(30);
  Duration transfer_limit_ = Duration::max();
};

/// One for the process, since any wait in MPI must reach it.
inline RankStatus rank_status;

}  // namespace crosstalk
