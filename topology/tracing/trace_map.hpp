#pragma once

#include <map>
#include <span>
#include <vector>

#include "topology/link_table.hpp"
#include "topology/tracing/switch_aliases.hpp"

namespace crosstalk {

/// Traces in the fabric's terms.
struct TraceMap {
  struct Cable {
    std::string lower;
    std::string upper;
    int rank = -1;  ///< at its lower end, if that is a NIC
  };

  /// For each trace. It is empty where the trace is not whole, or crossed no switch.
  std::vector<Path> paths;
  std::map<int, Cable> cables;  ///< those on the paths, by link
  std::map<std::string, SwitchAliases::Switch> switches;
  bool tells_ports_apart = true;
};

/// `ends` has an entry for each rank.
TraceMap map_traces(std::vector<Trace> traces, std::span<const TraceEnd> ends,
                    const Fabric* blueprint, LinkTable& links);

/// The NICs of `ranks`, and the switches and cables that the traces crossed.
Fabric traced_fabric(const TraceMap& map, std::span<const TraceEnd> ends,
                     std::span<const int> ranks);

}  // namespace crosstalk
