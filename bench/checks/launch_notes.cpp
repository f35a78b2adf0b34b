#include "bench/checks/launch_notes.hpp"

#include <algorithm>

#include "bench/checks/host_checks.hpp"
#include "bench/checks/host_comparison.hpp"
#include "bench/checks/nic_checks.hpp"
#include "bench/transports/job_connections.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

bool sends_by_rdma(const RankContext& context, const Plan& plan) {
  return context.devices.nic.rdma && plan.any_transport(&TransportTraits::has_rdma_settings);
}

void note_choices(const CheckupWriter& subject, const RankContext& context, const Plan& plan) {
  const RankDevices& devices = context.devices;
  const Nic& nic = devices.nic;
  const bool uses_rdma = sends_by_rdma(context, plan);
  if (devices.nic_was_chosen && (context.cluster.hosts.size() > 1 || uses_rdma))
    subject.find(codes::nic_chosen, Severity::info,
                 !nic.rdma ? "chosen as its host's fastest interface with an address"
                 : devices.gpu.visible > 0
                     ? "chosen as the fabric's nearest port to the rank's GPU"
                     : "chosen as the fabric's nearest port to the rank's cores",
                 "Use --nic to choose others.");
  if (uses_rdma && nic.is_up && nic.rdma->is_ethernet && !nic.rdma->named_gid &&
      plan.any_job([](const Job& job) { return !job.transport.gid_index; }) &&
      std::ranges::any_of(nic.rdma->gids, &Gid::is_roce_v2))
    subject.find(codes::gid_chosen, Severity::info,
                 fmt::format("GID index {} is used, as the best routable RoCE v2 address",
                             choose_gid(*nic.rdma).index),
                 "Set gid_index, or use --nic DEVICE:PORT:GID, to choose another.");
}

void check_own_nic(const CheckupWriter& host, const RankContext& context, const Plan& plan) {
  const Nic& nic = context.devices.nic;
  std::vector<const Job*> own_jobs;
  for (const Arm& arm : plan.arms)
    for (const Job& job : arm.jobs)
      if (std::ranges::count(job.ranks, context.world.rank()) > 0 && needs_transport(context, job))
        own_jobs.push_back(&job);
  const auto users = context.host.allgather(own_jobs.empty() ? std::string() : nic.label());
  if (own_jobs.empty()) return;

  const CheckupWriter subject = host.for_nic(nic.label());
  const NicDetails details = context.inventory.details_of(nic);
  if (std::ranges::find(users, nic.label()) - users.begin() == context.host.rank())
    check_nic(subject, nic, details);
  for (const Job* job : own_jobs) check_transport_options(subject, nic, details, job->transport);
  check_numa(host, context.devices, context.own_row().numa_node);
  note_choices(subject, context, plan);
}

/// Collective.
std::vector<Finding> note_differences(const RankContext& context) {
  std::vector<HostSummary> hosts = summarize_hosts(context);
  for (HostSummary& host : hosts)
    for (HostSummary::Port& port : host.rails)
      if (!port.has_rank) port.rate.reset();
  std::vector<Finding> findings = compare_settings(hosts);
  std::ranges::move(compare_rates(hosts), std::back_inserter(findings));
  return findings;
}

void note_reach(std::vector<Finding>& notes, const RankContext& context, const Plan& plan) {
  const ClusterView& cluster = context.cluster;
  if (cluster.hosts.size() == 1)
    notes.push_back({.code = codes::one_host,
                     .severity = Severity::warning,
                     .subjects = {Subject::of_host(cluster.hosts.front())},
                     .summary = sends_by_rdma(context, plan)
                                    ? "All ranks are on one host, so this measures only the paths "
                                      "between its own NICs."
                                    : "All ranks are on one host, so this measures its CPUs and "
                                      "memory, and no fabric.",
                     .advice = "Launch on several hosts, or under `crosstalk lab`."});
  if (cluster.hosts.size() == 1 || cluster.emulated) return;
  for (const Arm& arm : plan.arms)
    for (const Job& job : arm.jobs)
      if (const TransportTraits& library = job.transport.traits;
          library.own_nic_choice &&
          std::ranges::count(notes, library.own_nic_choice->code, &Finding::code) == 0)
        notes.push_back(
            {.code = library.own_nic_choice->code,
             .subjects = {Subject::other(library.name)},
             .summary =
                 fmt::format("The {} library picks its own network; for its jobs the NIC only "
                             "says whose counters are read.",
                             library.name),
             .advice = fmt::format("Choose it with the library's own settings, such as {}.",
                                   library.own_nic_choice->variable)});
}

void note_libraries(LaunchNotes& notes, const std::vector<LibraryChoices>& choices_by_rank) {
  LibraryChoices all;
  for (const LibraryChoices& own : choices_by_rank)
    for (const auto& [library, chosen] : own) all[library].insert(chosen.begin(), chosen.end());
  for (const auto& [library, chosen] : all) {
    const std::string list = join({chosen.begin(), chosen.end()});
    notes.facts.push_back({library + "_chose", list});
    notes.findings.push_back(
        {.code = codes::library_choice,
         .subjects = {Subject::other(library)},
         .summary = fmt::format("The {} library runs with: {}.", library, list)});
  }
}

}  // namespace

LaunchNotes note_launch(const RankContext& context, const Plan& plan,
                        const LibraryChoices& own_choices) {
  Checkup own;
  const CheckupWriter host(own, Subject::of_host(context.own_row().host));
  check_own_nic(host, context, plan);
  if (context.host.is_first() && plan.any_transport([](const TransportTraits& traits) {
        return traits.protocol != Protocol::memory;
      }))
    check_sharing(
        host, context.inventory, context.devices.nic, context.host_rows(),
        plan.any_job([](const Job& job) { return job.transport.memory != Memory::host; }));
  LaunchNotes notes;
  note_reach(notes.findings, context, plan);
  std::vector<Finding> differences = note_differences(context);
  for (Finding& finding :
       merge_checkups(context.world.gather(own), std::move(differences)).findings) {
    // What would stop the run has done so by now.
    finding.severity = std::max(finding.severity, Severity::warning);
    notes.findings.push_back(std::move(finding));
  }
  if (!context.cluster.class_origin.empty() && sends_by_rdma(context, plan))
    notes.findings.push_back(
        {.code = codes::class_chosen,
         .subjects = {Subject::of_host(context.own_row().host)},
         .summary = fmt::format("The default traffic_class and service_level are from {}.",
                                context.cluster.class_origin)});
  note_libraries(notes, context.world.gather(own_choices));
  return notes;
}

}  // namespace crosstalk
