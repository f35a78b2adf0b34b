#pragma once

#include <string>
#include <vector>

#include "topology/fabric.hpp"

namespace crosstalk {

/// htsim takes only whole Gb/s, so every export runs at this rate, and its time is scaled to match.
inline constexpr Rate htsim_rate{100e9};

struct HtsimTopology {
  std::string text;
  std::vector<int> nodes;  ///< for each NIC
};

/// Refuses all but a regular tree of two or three tiers whose links have one rate.
HtsimTopology htsim_topology(const Fabric& fabric, long latency_ns);

}  // namespace crosstalk
