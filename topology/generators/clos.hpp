#pragma once

#include "topology/fabric.hpp"
#include "topology/fabric_parameters.hpp"

namespace crosstalk {

/// How NICs are assigned to leaves, and which leaves are joined above.
enum class ClosWiring {
  fat_tree,        ///< all of a host's NICs on one leaf
  rail_optimized,  ///< a leaf for each rail of a group of hosts
  rail_only,       ///< the same, with a separate network for each rail
  dual_plane       ///< two separate rail-optimized networks, and a port of each NIC in each
};

/// Adds `hosts` numbered hosts of `nics` NICs each.
void add_numbered_hosts(Fabric& fabric, int hosts, int nics);

Fabric generate_clos(ClosWiring wiring, const Parameters& parameters);

}  // namespace crosstalk
