#include "probing/stream_meter.hpp"

namespace crosstalk {

void StreamMeter::count_message(Duration time) {
  if (time < Duration::zero() || time > window_) return;
  if (messages_++ == 0) first_ = time;
  // A receiver that was held up sees a backlog at once, which took the link much longer. The
  // timing then starts with the first message that it had to wait for.
  const Duration caught_up = first_ + window_ / 50;
  const bool follows_backlog = messages_ > 2 && last_ <= caught_up;
  if (time <= caught_up || follows_backlog)
    timed_from_ = time;
  else
    ++timed_messages_;
  last_ = time;
}

std::optional<double> StreamMeter::messages_per_second() const {
  if (messages_ == 0) return std::nullopt;
  // Otherwise the stream stalled at an edge of the window.
  const bool is_steady = 2 * (last_ - timed_from_) > window_;
  return is_steady ? static_cast<double>(timed_messages_) / seconds(last_ - timed_from_)
                   : static_cast<double>(messages_) / seconds(window_);
}

}  // namespace crosstalk
