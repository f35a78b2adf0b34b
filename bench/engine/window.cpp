#include "bench/engine/window.hpp"

namespace crosstalk {

void Window::update(Time time) {
  while (!is_over()) {
    if (!has_voted_) {
      const auto vote = own_vote(time);
      if (!vote) return;
      reduction_.cast({clock_.to_run(*vote)});
      has_voted_ = true;
    }
    const auto result = reduction_.result();
    if (!result) return;
    has_voted_ = false;
    adopt(clock_.to_local(result->front()));
  }
}

/// The time by which this rank had done what the stage asks of it, once it has.
std::optional<Time> Window::own_vote(Time time) {
  const bool holds_nobody_up = role_ == Role::idle || gave_up_;
  switch (stage_) {
    case Stage::warming:
      if (holds_nobody_up || (log_->completed() > 0 && time >= start_ + timing_.warmup))
        return time;
      break;
    case Stage::gathering:
      if (holds_nobody_up || role_ == Role::background) return open_;
      // The iteration under way has started, so it counts too.
      if (log_->completed() + 1 - first_inside_ >= timing_.min_iterations)
        return log_->last_end() + Duration(1);
      break;
    case Stage::measuring:
      if ((holds_nobody_up ? time : log_->last_end()) < close_) break;
      if (log_ != nullptr) completed_by_close_ = log_->completed();
      return time;
    case Stage::over:
      break;
  }
  return std::nullopt;
}

void Window::adopt(Time agreed) {
  if (stage_ == Stage::warming) {
    open_ = agreed;
    if (log_ != nullptr) {
      log_->keep_from(agreed);
      first_inside_ = log_->first_starting_from(agreed);
    }
  } else if (stage_ == Stage::gathering) {
    close_ = std::max(*open_ + timing_.duration, agreed);
  }
  stage_ = static_cast<Stage>(static_cast<int>(stage_) + 1);
}

std::int64_t Window::end_inside() const {
  const std::int64_t end = log_->first_starting_from(*close_);
  // Past the end of a full log, only the count is known.
  return end <= log_->kept_end() ? end : completed_by_close_;
}

}  // namespace crosstalk
