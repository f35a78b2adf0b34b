#include "bench/run/doctor.hpp"

#include <algorithm>

#include "bench/bootstrap/launch.hpp"
#include "bench/checks/all_hosts.hpp"
#include "bench/checks/gather.hpp"
#include "bench/checks/host_checks.hpp"
#include "bench/checks/launch_notes.hpp"
#include "bench/checks/nic_checks.hpp"
#include "bench/host/machine.hpp"
#include "bench/setup/rank_resources.hpp"
#include "bench/transports/registry.hpp"
#include "plan/planner.hpp"

namespace crosstalk {
namespace {

/// Opens the device and registers a buffer, as a run would.
void try_job(const CheckupWriter& subject, const RankContext& context, const Job& job) {
  const TransportOptions& options = job.transport;
  try {
    const std::unique_ptr<Arena> arena = make_arena(context, options.memory, job.workload.size);
    if (options.name != "shm") make_transport(options.name, context)->prepare(job, *arena);
  } catch (const Error& refusal) {
    subject.find(codes::cannot_run, Severity::error,
                 fmt::format("a job over {} from {} memory cannot start: {}", options.name,
                             name_of(options.memory), refusal.what()),
                 "");
  }
}

/// A single host's run would use loopback, which says nothing about the host.
void look_past_loopback(RankContext& context) {
  if (!context.nic_was_chosen || !context.nic.is_loopback) return;
  const Nic outward = choose_interface(list_interfaces(), false);
  if (!outward.name.empty()) context.host_nics = {context.nic = outward};
}

Checkup check_own_share(const RankContext& context, const Job& job, bool tries_job) {
  Checkup checkup;
  const std::string& name = context.ranks[context.world.rank()].host;
  const CheckupWriter host(checkup, name);
  if (const std::string cause = launch_mismatch(context.world); !cause.empty())
    host.find(codes::launch_mismatch, Severity::error, cause, "");
  if (tries_job) try_job(host, context, job);
  check_gpu_affinity(CheckupWriter(checkup, name + '/' + context.nic.label()), context);
  check_sharing(checkup, context, job.transport.memory != Memory::host);
  if (!context.host.is_first()) return checkup;

  check_host(host, context, job.transport);
  check_unused_ports(checkup, context);
  for (const Nic& nic : context.host_nics) {
    if (nic.name.empty() && nic.absent_because.empty()) continue;
    const CheckupWriter subject(checkup, nic.name.empty() ? name : name + '/' + nic.label());
    const DriverState driver = ask_driver(nic);
    check_nic(subject, nic, driver);
    if (!nic.is_up) continue;
    check_transport_options(subject, nic, driver, job.transport);
    check_counters_of(subject, nic);
  }
  return checkup;
}

}  // namespace

Arm sample_arm(const RankContext& context, const std::vector<std::string>& sets) {
  Cluster pair = context.cluster;
  pair.hosts = {"one", "other"};
  pair.host_of_rank = {0, 1};
  pair.fabric.reset();
  pair.nic_of_rank.clear();
  Inputs inputs;
  Arm arm = make_plan({.jobs = {"pipeline,size=1MiB"}, .sets = sets}, pair, inputs).arms[0];
  arm.jobs[0].ranks = {context.world.rank(), context.world.rank()};
  return arm;
}

Checkup check_all_hosts(const RankContext& context, const Job& job, bool tries_job) {
  return gather_checkups(context.world, check_own_share(context, job, tries_job));
}

ExitStatus run_doctor(const DoctorRequest& request,
                      const std::function<void(const Checkup&)>& show) {
  bool has_failed = false;
  const ExitStatus status = run_as_rank([&](const Communicator& world) {
    RankContext context = join_launch(world, request.nics, "");
    look_past_loopback(context);
    Job job;
    all_or_none(world, [&] { job = sample_arm(context, request.sets).jobs[0]; });
    const Checkup all = check_all_hosts(context, job, true);
    all_or_none(world, [&] {
      if (world.is_first()) show(all);
    });
    has_failed = world.max(has_error(all.findings) ? 1 : 0) > 0;
  });
  return status == ExitStatus::fine && has_failed ? ExitStatus::finding : status;
}

}  // namespace crosstalk
