#include "bench/run/doctor.hpp"

#include "bench/bootstrap/launch.hpp"
#include "bench/bootstrap/rank_status.hpp"
#include "bench/checks/all_hosts.hpp"
#include "bench/run/watched_launch.hpp"

namespace crosstalk {
namespace {

/// Collective, and whole on rank 0.
Checkup check_watched(const Launch& launch, const Arm& sample) {
  const Duration timeout = sample.timing.timeout;
  rank_status.set_timeouts(timeout, Duration::max());
  // Several of its calls may each take `timeout`, and then end in a finding.
  rank_status.enter("checking its host", 4 * timeout);
  // A port that is down has a finding of its own.
  const Nic& nic = launch.context.devices.nic;
  Checkup all = check_all_hosts(launch.context, sample.jobs.front(), nic.is_up || !nic.rdma);
  rank_status.enter("reporting");
  for (const auto& notes :
       {launch.watchdog.notes(), launch.notes(launch.context.cluster.all_ranks_have_gpus)})
    all.findings.insert(all.findings.end(), notes.begin(), notes.end());
  return all;
}

}  // namespace

ExitStatus run_doctor(const DoctorRequest& request,
                      const std::function<void(const Checkup&)>& show) {
  bool has_failed = false;
  const RunRequest run{
      .nics = request.nics, .control_nic = request.control_nic, .arguments = request.arguments};
  const ExitStatus status = check_launched(run, [&](const Launch& launch) {
    const Communicator& world = launch.context.world;
    Arm sample;
    all_or_none(world, [&] { sample = sample_arm(launch.context.cluster, request.sets); });
    const Checkup all = check_watched(launch, sample);
    all_or_none(world, [&] {
      if (world.is_first()) show(all);
    });
    has_failed = world.max(has_error(all.findings) ? 1 : 0) > 0;
  });
  return status == ExitStatus::fine && has_failed ? ExitStatus::finding : status;
}

}  // namespace crosstalk
