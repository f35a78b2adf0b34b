#pragma once

#include <set>
#include <string_view>

#include "analysis/simulation/model.hpp"
#include "analysis/simulation/sim_case.hpp"

namespace crosstalk {

/// What a phase may need of a simulator's input. An export that lacks one is of another experiment,
/// so its error would not be the simulator's.
enum class Feature {
  compute,
  overlap,
  order,
  concurrent_sends,
  reductions,
  several_flows,
  spraying,
  classes,
  strict_priority,
  ecmp,
  chosen_paths,
  adaptive_routing,
  in_host,
  shared_links,
  short_latency,
};

/// To follow "had to drop", as in "compute steps".
std::string_view describe(Feature feature);

/// All but `concurrent_sends` and `short_latency`, which show only as the case is written.
std::set<Feature> needs_of(const SimCase& sim, const Fabric& fabric, const Model& model);

/// The directions of links to which the connections that `counts` could send more than they carry.
std::vector<LinkDirection> overfilled(const SimCase& sim, const Fabric& fabric,
                                      const std::function<bool(const Connection&)>& counts);

}  // namespace crosstalk
