#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "topology/fabric.hpp"

namespace crosstalk {

inline constexpr int lab_mtu = 9000;

struct Outage {
  int link = 0;
  Duration start{0};  ///< from the program's launch
  std::optional<Duration> length;
};

/// The fabric with its faults. Links keep their numbers, and the port at their upper end.
struct FaultyFabric {
  Fabric fabric;
  std::vector<Outage> outages;
  std::map<int, double> losses;      ///< by link: the share of packets that it corrupts
  std::map<int, double> slow_hosts;  ///< by host: the share of the time in which its ranks run
  std::map<int, int> mtus;           ///< by link
  std::map<int, Duration> freezes;   ///< by host: from the program's launch
  bool ignores_flow_label = false;
};

FaultyFabric apply_faults(const Fabric& blueprint, const std::vector<std::string>& faults);

}  // namespace crosstalk
