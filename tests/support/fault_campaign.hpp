#pragma once

#include <array>
#include <string>
#include <vector>

#include "support/simulated_cluster.hpp"

namespace crosstalk {

enum class InjectedKind {
  slow,
  lossy,
  intermittent,
  down,
  swapped,
  mtu,
  dead_switch,
  absent_host,
  bad_gpu
};
inline constexpr auto fault_kind_names =
    std::to_array<std::string_view>({"slow", "lossy", "intermittent", "down", "swapped", "mtu",
                                     "dead-switch", "absent-host", "bad-gpu"});

/// How `accept` did on a simulated cluster with faults at random places.
struct CampaignScore {
  std::vector<std::string> faults;
  int named = 0;  ///< of those, by their parts and with a code that fits
  std::vector<std::string> false_errors;
  int healthy_hosts_drained = 0;
  Verdict verdict;
};

/// No two faults share a host or a switch, where one would hide the other.
CampaignScore accept_with_faults(const std::string& fabric, const std::vector<InjectedKind>& kinds,
                                 SimulationOptions options, bool times_collectives = false);

}  // namespace crosstalk
