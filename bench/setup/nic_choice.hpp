#pragma once

#include <string>

#include "bench/bootstrap/rank_context.hpp"

namespace crosstalk {

struct NicRequest {
  std::string list;  ///< as --nic gives it, or empty
  bool is_single_host = false;
  bool avoids_loopback = false;  ///< which a single host's run would use
  std::string control_nic;
};

/// Collective. The NICs that a host's ranks would choose from, found without touching a GPU. A host
/// that lacks some has one with no name, which says why.
std::vector<Nic> choose_host_nics(const Communicator& world, const Communicator& host,
                                  const HostInventory& inventory, const NicRequest& request);

/// Collective. Gives this rank its GPU, and the NIC at its place in the list, or else the nearest
/// port of the compute fabric, or else one of the fastest interfaces. A dead port is given too,
/// and is refused when a job needs it.
RankDevices choose_devices(const Communicator& world, const Communicator& host,
                           const HostInventory& inventory, const NicRequest& request);

}  // namespace crosstalk
