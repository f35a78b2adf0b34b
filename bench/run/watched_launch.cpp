#include "bench/run/watched_launch.hpp"

#include <algorithm>

#include "bench/bootstrap/control_network.hpp"
#include "bench/bootstrap/launch.hpp"
#include "bench/host/system_inventory.hpp"
#include "bench/setup/join_launch.hpp"
#include "bench/transports/all_transports.hpp"
#include "core/environment.hpp"

namespace crosstalk {
namespace {

bool control_network_has_payload(const std::function<ScenarioRequest()>& traffic) {
  try {
    return std::ranges::any_of(requested_transports(traffic(), all_transports()),
                               &TransportTraits::shares_control_network);
  } catch (const InputError&) {
    return true;  // planning will say what is wrong
  }
}

}  // namespace

ExitStatus run_launched(const RunRequest& request, const std::function<ScenarioRequest()>& traffic,
                        const std::function<void(const Launch&)>& body) {
  const std::string control_nic =
      confine_mpi(request.control_nic, control_network_has_payload(traffic));
  return run_as_rank([&](const Communicator& world) {
    all_or_none(world, [&] {
      if (const std::string cause = launch_mismatch(world); !cause.empty())
        throw InputError("{}", cause);
    });
    const SystemInventory inventory;
    Inputs inputs;
    const RankContext context =
        join_launch(world, inventory, {request.nics, request.fabric, control_nic}, inputs);
    Watchdog watchdog(context, request.output.string() + ".hang.txt");
    watchdog.guard([&] { body({request, context, inputs, watchdog}); });
  });
}

void check_control_nic(const ClusterView& cluster, const Plan& plan) {
  if (!cluster.control_nic.empty() && plan.any_transport(&TransportTraits::shares_control_network))
    throw InputError(
        "MPI is kept on {}, so a job over mpi would measure the management network; launch "
        "without --control-nic and {}",
        cluster.control_nic, control_nic_variable);
}

}  // namespace crosstalk
