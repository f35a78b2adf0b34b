#pragma once

#include <optional>

#include "core/units.hpp"

// DCQCN, from Zhu et al., "Congestion Control for Large-Scale RDMA Deployments", SIGCOMM 2015.
namespace crosstalk::roce {

/// Rates are in bytes a second.
struct DcqcnParameters {
  double line_rate = 0;
  Duration cnp_interval{0};     ///< N: the least time between two CNPs for one queue pair
  Duration alpha_period{0};     ///< K
  Duration increase_period{0};  ///< T
  double increase_bytes = 0;    ///< B
  double gain = 0;              ///< g
  int fast_recovery_steps = 0;  ///< F
  double additive_step = 0;     ///< R_AI
  double hyper_step = 0;        ///< R_HAI
  double least_rate = 0;
};

/// For a port of the lab, whose timers run as much slower as its link does.
DcqcnParameters dcqcn_parameters(Rate line_rate);

/// The sender's side, for one queue pair. It starts at the line rate.
class ReactionPoint {
 public:
  explicit ReactionPoint(const DcqcnParameters& parameters);

  void on_cnp(Duration now);
  void on_sent(double bytes);
  /// In bytes a second.
  double rate_at(Duration now);

 private:
  void increase();

  DcqcnParameters parameters_;
  double current_;
  double target_;
  double alpha_ = 1;
  std::optional<Duration> alpha_updated_;  ///< none before the first CNP
  Duration increased_{0};
  double bytes_ = 0;
  int timer_steps_ = 0;
  int byte_steps_ = 0;
};

}  // namespace crosstalk::roce
