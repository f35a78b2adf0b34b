#include "bench/run/doctor.hpp"

#include <algorithm>

#include "bench/bootstrap/launch.hpp"
#include "bench/checks/gather.hpp"
#include "bench/checks/host_checks.hpp"
#include "bench/checks/nic_checks.hpp"
#include "bench/checks/site_check.hpp"
#include "bench/checks/site_notes.hpp"
#include "bench/host/machine.hpp"
#include "bench/setup/seating.hpp"
#include "bench/transports/registry.hpp"
#include "plan/planner.hpp"

namespace crosstalk {
namespace {

/// Opens the device and registers a buffer, as a run would.
void try_job(const Subject& subject, const Site& site, const Job& job) {
  const TransportOptions& options = job.transport;
  try {
    const std::unique_ptr<Arena> arena = make_arena(site, options.memory, job.workload.size);
    if (options.name != "shm") make_transport(options.name, site)->prepare(job, *arena);
  } catch (const Error& refusal) {
    subject.find("cannot-run", Severity::error,
                 fmt::format("a job over {} from {} memory cannot start: {}", options.name,
                             name_of(options.memory), refusal.what()),
                 "");
  }
}

/// A single host's run would use loopback, which says nothing about the host.
void look_past_loopback(Site& site) {
  if (!site.nic_was_chosen || !site.nic.is_loopback) return;
  const Nic outward = choose_interface(list_interfaces(), false);
  if (!outward.name.empty()) site.host_nics = {site.nic = outward};
}

Checkup check_own_share(const Site& site, const Job& job, bool tries_job) {
  Checkup checkup;
  const std::string& name = site.ranks[site.world.rank()].host;
  const Subject host(checkup, name);
  if (const std::string cause = launch_mismatch(site.world); !cause.empty())
    host.find("launch-mismatch", Severity::error, cause, "");
  if (tries_job) try_job(host, site, job);
  check_gpu_affinity(Subject(checkup, name + '/' + site.nic.label()), site);
  check_sharing(checkup, site, job.transport.memory != Memory::host);
  if (!site.host.is_first()) return checkup;

  check_host(host, site, job.transport);
  check_unused_ports(checkup, site);
  for (const Nic& nic : site.host_nics) {
    if (nic.name.empty() && nic.absent_because.empty()) continue;
    const Subject subject(checkup, nic.name.empty() ? name : name + '/' + nic.label());
    const DriverState driver = ask_driver(nic);
    check_nic(subject, nic, driver);
    if (!nic.is_up) continue;
    check_transport_options(subject, nic, driver, job.transport);
    check_counters_of(subject, nic);
  }
  return checkup;
}

}  // namespace

Arm sample_arm(const Site& site, const std::vector<std::string>& sets) {
  Cluster pair = site.cluster;
  pair.hosts = {"one", "other"};
  pair.host_of_rank = {0, 1};
  pair.fabric.reset();
  pair.nic_of_rank.clear();
  Inputs inputs;
  Arm arm = make_plan({.jobs = {"pipeline,size=1MiB"}, .sets = sets}, pair, inputs).arms[0];
  arm.jobs[0].ranks = {site.world.rank(), site.world.rank()};
  return arm;
}

Checkup check_site(const Site& site, const Job& job, bool tries_job) {
  return gather_checkups(site.world, check_own_share(site, job, tries_job));
}

ExitStatus run_doctor(const DoctorRequest& request,
                      const std::function<void(const Checkup&)>& show) {
  bool has_failed = false;
  const ExitStatus status = run_as_rank([&](const Group& world) {
    Site site = survey_site(world, request.nics, "");
    look_past_loopback(site);
    Job job;
    all_or_none(world, [&] { job = sample_arm(site, request.sets).jobs[0]; });
    const Checkup all = check_site(site, job, true);
    all_or_none(world, [&] {
      if (world.is_first()) show(all);
    });
    has_failed = world.max(has_error(all.findings) ? 1 : 0) > 0;
  });
  return status == ExitStatus::fine && has_failed ? ExitStatus::finding : status;
}

}  // namespace crosstalk
