#pragma once

#include <functional>
#include <string>

#include "bench/bootstrap/control_nic.hpp"
#include "bench/bootstrap/rank_context.hpp"
#include "bench/bootstrap/same_arguments.hpp"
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

/// Collective, and the first step of a launch. Refuses ranks that were not all started together and
/// alike. Checks of hosts report a wrong number of ranks as a finding instead.
void require_one_launch(const Communicator& world, const LaunchArguments& arguments,
                        const ControlNic& control_nic, bool only_checks_hosts = false);

/// Collective. This rank's --nic or CROSSTALK_NIC, or else rank 0's, or empty.
std::string agree_on_nic_list(const Communicator& world, const std::string& given);

/// Collective. The fabric's files are left in `inputs`.
RankContext join_launch(const Communicator& world, const HostInventory& inventory,
                        const JoinRequest& request, Inputs& inputs);

/// Collective. Runs `step` on rank 0, hands the files that it read to the others, which may not see
/// its disk, and then runs it on those.
void on_first_then_others(const Communicator& world, Inputs& inputs,
                          const std::function<void()>& step);

}  // namespace crosstalk
