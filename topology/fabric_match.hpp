#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "topology/fabric.hpp"

namespace crosstalk {

/// What a launched rank knows of itself.
struct LaunchedRank {
  std::string host;
  std::string device;      ///< "mlx5_0", "mlx5_0:2" or "eth2"; may be empty
  std::uint64_t guid = 0;  ///< of its adapter or its port; 0 if it has none
  int lid = 0;             ///< 0 unless its port is InfiniBand, and active
};

/// The fabric's NIC for each rank. A GUID decides; failing that the host's short or full name, and
/// then the device's name. Where the fabric names no such device, a host's devices are taken to be
/// in the order of its ranks, and ranks with no device are spread evenly over its NICs.
/// Throws InputError for a host that is missing from the fabric, or is in it twice, and where that
/// order would put a device on another's NIC.
std::vector<int> match_ranks(const Fabric& fabric, std::span<const LaunchedRank> ranks);

/// Forwarding tables from before the subnet manager gave out new LIDs would name the wrong links.
/// Where a rank's LID is not that of its NIC in `nics`, this removes them and adds a note.
bool drop_stale_tables(Fabric& fabric, std::span<const LaunchedRank> ranks,
                       std::span<const int> nics);

}  // namespace crosstalk
