#include "bench/run/watched_launch.hpp"

#include <algorithm>

#include "bench/bootstrap/control_nic.hpp"
#include "bench/bootstrap/launch.hpp"
#include "bench/bootstrap/nccl_sockets.hpp"
#include "bench/host/system_inventory.hpp"
#include "bench/run/host_memory_sharing.hpp"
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
    // Planning will say what is wrong, unless the file is merely on rank 0's disk alone.
    return false;
  }
}

ExitStatus join_and_watch(const RunRequest& request, const ControlNic& control_nic,
                          bool only_checks_hosts, const std::function<void(const Launch&)>& body) {
  const auto as_rank = [&](const Communicator& world) {
    require_one_launch(world, request.arguments, control_nic, only_checks_hosts);
    const SystemInventory inventory;
    Inputs inputs;
    const RankContext context =
        join_launch(world, inventory,
                    {request.nics, request.fabric, control_nic.name, only_checks_hosts}, inputs);
    const auto nccl_note = direct_nccl_sockets(context);
    const auto memory_note = arrange_memory_sharing(context);
    Watchdog watchdog(context, only_checks_hosts ? "" : request.output.string() + ".hang.txt");
    Watchdog::guard([&] { body({request, context, inputs, watchdog, memory_note, nccl_note}); });
  };
  return run_as_rank(as_rank, confine_mpi(control_nic), request.before_leaving);
}

}  // namespace

std::vector<Finding> Launch::notes(bool uses_nccl) const {
  std::vector<Finding> all;
  if (memory_note) all.push_back(*memory_note);
  if (nccl_note && uses_nccl) all.push_back(*nccl_note);
  return all;
}

ExitStatus run_launched(const RunRequest& request, const std::function<ScenarioRequest()>& traffic,
                        const std::function<void(const Launch&)>& body) {
  return join_and_watch(
      request, choose_control_nic(request.control_nic, control_network_has_payload(traffic)), false,
      body);
}

ExitStatus check_launched(const RunRequest& request,
                          const std::function<void(const Launch&)>& body) {
  return join_and_watch(request, choose_control_nic(request.control_nic, false), true, body);
}

void check_control_nic(const ClusterView& cluster, const Plan& plan) {
  if (!cluster.control_nic.empty() && plan.any_transport(&TransportTraits::shares_control_network))
    throw InputError(
        "MPI is kept on {}, so a job over mpi would measure the management network; launch "
        "without --control-nic and {}",
        cluster.control_nic, control_nic_variable);
}

}  // namespace crosstalk
