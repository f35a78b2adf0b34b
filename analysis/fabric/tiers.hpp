#pragma once

#include <optional>
#include <vector>

#include "topology/fabric.hpp"

namespace crosstalk {

/// A block is the switches that this tier and those below it join: a leaf, then a pod. Each figure
/// is that of the tier's worst block.
struct Uplinks {
  /// What the NICs under a block can send, over what its uplinks can.
  double oversubscription = 0;
  /// How many uplinks, or switches above, it can lose and still carry all that its NICs send.
  int spare_links = 0;
  int spare_switches = 0;
  std::string worst_block;      ///< the name of one of its switches
  bool by_cable_count = false;  ///< rates are missing, so all cables were taken to be alike
};

struct TierFigures {
  int tier = 0;
  int switches = 0;
  int links_down = 0;
  int links_across = 0;
  int links_up = 0;
  std::optional<Uplinks> uplinks;  ///< absent at the top, and where they are not described
};

std::vector<TierFigures> tier_figures(const Fabric& fabric);

}  // namespace crosstalk
