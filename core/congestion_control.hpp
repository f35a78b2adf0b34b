#pragma once

#include <algorithm>

#include "core/units.hpp"

namespace crosstalk {

/// The settings of PFC, ECN and DCQCN (Zhu et al., SIGCOMM 2015). The fixed ones are the paper's.
struct CongestionControl {
  Bytes xoff = 0;  ///< what a switch holds from one port before it pauses that
  // The ECN ramp of a port at a host's rate. It grows with the rate of a faster port.
  Bytes kmin = 0;
  Bytes kmax = 0;
  double pmax = 0;
  Duration cnp_interval{0};
  double least_rate_share = 0;

  static constexpr double timer_in_cnp_intervals = 1.1;
  static constexpr double gain = 1.0 / 256;
  static constexpr int fast_recovery_steps = 5;
  static constexpr double additive_share = 0.001;
  static constexpr double hyper_share = 0.01;
};

/// What an idle link of the lab sends at once. It must hold a packet and a timer's slack, or the
/// link falls short of its rate.
constexpr double burst_bytes(Rate rate) {
  constexpr double burst_seconds = 250e-6;
  return std::max<double>(32 * kibibyte, rate.bytes_per_second() * burst_seconds);
}

/// The paper's are for 40 Gb/s, where its 50 µs between CNPs carry 250 kB and a queue marks every
/// packet from 200 kB. The lab's do so from 80 KiB, before a port would pause, so its times are 0.4
/// of those. On such timers, a flow that fell below 5% would not recover within a window.
constexpr CongestionControl lab_congestion_control(Rate rate) {
  const double burst = burst_bytes(rate);
  return {.xoff = static_cast<Bytes>(3 * burst),
          .kmin = static_cast<Bytes>(1.5 * burst),
          .kmax = static_cast<Bytes>(2.5 * burst),
          .pmax = 0.1,
          .cnp_interval = scaled(std::chrono::seconds(1), 3 * burst / rate.bytes_per_second()),
          .least_rate_share = 0.05};
}

}  // namespace crosstalk
