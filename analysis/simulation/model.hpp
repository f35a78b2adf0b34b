#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/simulation/calibration.hpp"
#include "analysis/simulation/experiment.hpp"
#include "core/congestion_control.hpp"

namespace crosstalk {

/// What a simulator must be told besides the fabric and the traffic.
struct Model {
  /// A step's latency is shared among so many links: to a leaf, to a spine, and down again.
  static constexpr double links_in_a_step = 4;

  Bytes mtu = 0;
  Bytes buffer = 0;  ///< of one switch port
  bool pfc = true;
  bool ecn = false;
  CongestionControl congestion;
  bool has_strict_priority = true;  ///< between traffic classes, which otherwise take turns
  bool knows_class_order = true;    ///< a record of real switches does not tell it
  double link_latency_s = 0;
  double efficiency = 1;
  double overhead_s = 0;
  Rate in_host_rate;

  struct Origin {
    std::string name;
    std::string value;
    std::string origin;  ///< "read", "fitted", "supplied" or "defaulted"
  };
  std::vector<Origin> origins;
};

/// Each of `supplied` is "KEY=VALUE", and wins over what was fitted or read.
Model model_of(const Experiment& experiment, const std::optional<Calibration>& fitted,
               const std::vector<std::string>& supplied);

}  // namespace crosstalk
