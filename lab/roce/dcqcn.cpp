#include "lab/roce/dcqcn.hpp"

#include <algorithm>
#include <cmath>

#include "core/congestion_control.hpp"

namespace crosstalk::roce {

DcqcnParameters dcqcn_parameters(Rate line_rate) {
  const double line = line_rate.bytes_per_second();
  const CongestionControl lab = lab_congestion_control(line_rate);
  const Duration timer = scaled(lab.cnp_interval, CongestionControl::timer_in_cnp_intervals);
  return {.line_rate = line,
          .cnp_interval = lab.cnp_interval,
          .alpha_period = timer,
          .increase_period = timer,
          .increase_bytes = std::round(40 * line * seconds(lab.cnp_interval)),
          .gain = CongestionControl::gain,
          .fast_recovery_steps = CongestionControl::fast_recovery_steps,
          .additive_step = line * CongestionControl::additive_share,
          .hyper_step = line * CongestionControl::hyper_share,
          .least_rate = line * lab.least_rate_share};
}

ReactionPoint::ReactionPoint(const DcqcnParameters& parameters)
    : parameters_(parameters), current_(parameters.line_rate), target_(current_) {}

void ReactionPoint::on_cnp(Duration now) {
  target_ = rate_at(now);
  if (alpha_updated_) {
    const auto quiet_periods = (now - *alpha_updated_) / parameters_.alpha_period;
    alpha_ *= std::pow(1 - parameters_.gain, static_cast<double>(quiet_periods));
  }
  current_ = std::max(current_ * (1 - alpha_ / 2), parameters_.least_rate);
  alpha_ = (1 - parameters_.gain) * alpha_ + parameters_.gain;
  alpha_updated_ = increased_ = now;
  bytes_ = 0;
  timer_steps_ = byte_steps_ = 0;
}

void ReactionPoint::on_sent(double bytes) {
  bytes_ += bytes;
  if (bytes_ < parameters_.increase_bytes) return;
  bytes_ = 0;
  ++byte_steps_;
  increase();
}

double ReactionPoint::rate_at(Duration now) {
  while (current_ < parameters_.line_rate && now >= increased_ + parameters_.increase_period) {
    increased_ += parameters_.increase_period;
    ++timer_steps_;
    increase();
  }
  return current_;
}

void ReactionPoint::increase() {
  const auto [fewer, more] = std::minmax(timer_steps_, byte_steps_);
  const int fast_recovery = parameters_.fast_recovery_steps;
  if (fewer > fast_recovery)
    target_ += (fewer - fast_recovery) * parameters_.hyper_step;
  else if (more > fast_recovery)
    target_ += parameters_.additive_step;
  target_ = std::min(target_, parameters_.line_rate);
  // Rounded up, so that it does reach the line rate and its timer stops.
  current_ = std::min(std::ceil((target_ + current_) / 2), parameters_.line_rate);
}

}  // namespace crosstalk::roce
