#pragma once

#include <cstdint>

#include "core/lists.hpp"
#include "topology/fabric.hpp"

namespace crosstalk {

inline constexpr std::int64_t most_links = 8 * std::int64_t{most_ranks};
inline constexpr int most_tiers = 32;

/// Refuses a fabric that is too large. Call it before making the parts.
void check_fabric_size(std::int64_t nics, std::int64_t links);

/// Works out what follows from the cables: the tiers of switches that have none, each link's lower
/// end and number among parallel ones, each NIC's leaf and each host's pod.
void derive_structure(Fabric& fabric);

}  // namespace crosstalk
