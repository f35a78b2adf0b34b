#include "bench/bootstrap/rank_status.hpp"

#include "core/blocking_call.hpp"
#include "core/error.hpp"

namespace crosstalk {

void RankStatus::enter(std::string stage, Duration limit, bool uses_nic) {
  const std::scoped_lock lock(mutex_);
  state_ = {.stage = std::move(stage), .uses_nic = uses_nic};
  entered_ = now();
  stage_limit_ = limit;
}

void RankStatus::set_timeouts(Duration timeout, Duration limit) {
  const std::scoped_lock lock(mutex_);
  timeout_ = timeout;
  transfer_limit_ = limit;
  limit_calls(timeout);
}

void RankStatus::limit_calls(Duration timeout) {
  // Resolving a neighbour alone may keep a verb for some seconds.
  call_limit_ = std::max<Duration>(2 * timeout, std::chrono::seconds(10));
}

void RankStatus::describe_transfer(std::vector<MessageCount> counts, std::string last_steps) {
  const std::scoped_lock lock(mutex_);
  state_.counts = std::move(counts);
  state_.last_steps = std::move(last_steps);
  described_ = now();
}

void RankStatus::give_up(std::string failure) {
  const std::scoped_lock lock(mutex_);
  state_.failure = std::move(failure);
  failed_ = now();
}

RankStatus::Wait::Wait() : outer_(rank_status.waiting_since_.exchange(now())) {}
RankStatus::Wait::~Wait() { rank_status.waiting_since_ = outer_; }

RankStatus::Limit::Limit(Duration length)
    : outer_(rank_status.step_due_.exchange(now() + length)) {}
RankStatus::Limit::~Limit() { rank_status.step_due_ = outer_; }

Duration RankStatus::timeout() const {
  const std::scoped_lock lock(mutex_);
  return timeout_;
}

RankState RankStatus::state() const {
  const std::scoped_lock lock(mutex_);
  RankState state = state_;
  const Time transferring = transferring_since_;
  const Time since = transferring != Time() ? transferring : waiting_since_.load();
  const Time time = now();
  const Duration waited = since == Time() ? Duration::zero() : time - since;
  state.waited_s = seconds(waited);
  state.is_overdue = waited > timeout_;
  if (transferring == Time() || described_ < transferring) state.counts.clear();
  if (const auto call = BlockingCall::overdue(call_limit_)) {
    state.is_stuck_in_driver = call->into == CallInto::driver;
    state.stuck_call =
        fmt::format("{} for {}", call->what, format_seconds(seconds(time - call->began)));
  }
  if (!state.failure.empty())
    state.failed_s_ago = seconds(time - failed_);
  else if (transferring != Time() && waited > transfer_limit_)
    state.failure =
        fmt::format("one call has taken {}; if that is as it should be, raise `timeout`",
                    format_seconds(seconds(waited)));
  else if (time > step_due_.load() ||
           (stage_limit_ == Duration::max() ? waited > longest_wait.load()
                                            : time - entered_ > stage_limit_))
    state.failure =
        fmt::format("it has been {} for {}", state.stage, format_seconds(seconds(time - entered_)));
  return state;
}

}  // namespace crosstalk
