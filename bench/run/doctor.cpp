#include "bench/run/doctor.hpp"

#include "bench/bootstrap/launch.hpp"
#include "bench/checks/all_hosts.hpp"
#include "bench/host/system_inventory.hpp"
#include "bench/setup/join_launch.hpp"

namespace crosstalk {

ExitStatus run_doctor(const DoctorRequest& request,
                      const std::function<void(const Checkup&)>& show) {
  bool has_failed = false;
  const ExitStatus status = run_as_rank([&](const Communicator& world) {
    const SystemInventory inventory;
    Inputs inputs;
    const RankContext context =
        join_launch(world, inventory, {.nics = request.nics, .only_checks_hosts = true}, inputs);
    Job job;
    all_or_none(world, [&] { job = sample_arm(context.cluster, request.sets).jobs[0]; });
    const Checkup all = check_all_hosts(context, job, true);
    all_or_none(world, [&] {
      if (world.is_first()) show(all);
    });
    has_failed = world.max(has_error(all.findings) ? 1 : 0) > 0;
  });
  return status == ExitStatus::fine && has_failed ? ExitStatus::finding : status;
}

}  // namespace crosstalk
