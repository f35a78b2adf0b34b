#pragma once

#include <functional>
#include <string>

#include "bench/bootstrap/rank_context.hpp"
#include "plan/inputs.hpp"

namespace crosstalk {

/// The texts are as the user gave them, or empty.
struct JoinRequest {
  std::string nics;
  std::string fabric;
  std::string control_nic;
  /// No job will run: the fabric file is not read, and loopback would say nothing about a host.
  bool only_checks_hosts = false;
};

/// Collective. The fabric's files are left in `inputs`.
RankContext join_launch(const Communicator& world, const HostInventory& inventory,
                        const JoinRequest& request, Inputs& inputs);

/// Collective. Runs `step` on rank 0, hands the files that it read to the others, which may not see
/// its disk, and then runs it on those.
void on_first_then_others(const Communicator& world, Inputs& inputs,
                          const std::function<void()>& step);

}  // namespace crosstalk
