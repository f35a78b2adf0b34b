#include "bench/checks/launch_notes.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "bench/checks/gather.hpp"
#include "bench/checks/nic_checks.hpp"
#include "bench/transports/job_connections.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

bool sends_by_rdma(const RankContext& context, const Plan& plan) {
  return context.nic.rdma && (plan.uses_transport("verbs") || plan.uses_transport("ucx"));
}

const std::string& own_host(const RankContext& context) {
  return context.ranks[context.world.rank()].host;
}

void note_choices(Checkup& checkup, const RankContext& context, const Plan& plan) {
  const CheckupWriter nic(checkup, own_host(context) + '/' + context.nic.label());
  const bool uses_rdma = sends_by_rdma(context, plan);
  if (context.nic_was_chosen && (context.cluster.hosts.size() > 1 || uses_rdma))
    nic.find(codes::nic_chosen, Severity::info,
             !context.nic.rdma         ? "chosen as its host's fastest interface with an address"
             : context.gpu.visible > 0 ? "chosen as the fabric's nearest port to the rank's GPU"
                                       : "chosen as the fabric's nearest port to the rank's cores",
             "Use --nic to choose others.");
  if (!uses_rdma || !context.nic.is_up) return;
  if (context.nic.rdma->is_ethernet && !context.nic.rdma->named_gid &&
      plan.any_job([](const Job& job) { return !job.transport.gid_index; }) &&
      std::ranges::any_of(context.nic.rdma->gids, &Gid::is_roce_v2))
    nic.find(codes::gid_chosen, Severity::info,
             fmt::format("GID {} is used, as the RoCE v2 address that best crosses routers",
                         choose_gid(*context.nic.rdma).index),
             "Set gid_index, or use --nic DEVICE:PORT:GID, to choose another.");
  if (!context.class_origin.empty())
    checkup.findings.push_back(
        {.code = codes::class_chosen,
         .subjects = {own_host(context)},
         .summary = fmt::format("The default traffic_class and service_level "
                                "are from {}.",
                                context.class_origin)});
}

Checkup check_own_nic(const RankContext& context, const Plan& plan) {
  Checkup checkup;
  std::vector<const Job*> own_jobs;
  for (const Arm& arm : plan.arms)
    for (const Job& job : arm.jobs)
      if (std::ranges::count(job.ranks, context.world.rank()) > 0 && needs_transport(context, job))
        own_jobs.push_back(&job);
  const auto users = context.host.allgather_text(own_jobs.empty() ? "" : context.nic.label());
  if (own_jobs.empty()) return checkup;
  const CheckupWriter subject(checkup, own_host(context) + '/' + context.nic.label());
  const DriverState driver = ask_driver(context.nic);
  if (std::ranges::find(users, context.nic.label()) - users.begin() == context.host.rank())
    check_nic(subject, context.nic, driver);
  for (const Job* job : own_jobs)
    check_transport_options(subject, context.nic, driver, job->transport);
  note_choices(checkup, context, plan);
  return checkup;
}

void note_reach(RankContext& context, const Plan& plan) {
  const bool uses_cables = sends_by_rdma(context, plan);
  if (context.cluster.hosts.size() == 1)
    context.notes.push_back(
        {.code = codes::one_host,
         .severity = Severity::warning,
         .subjects = context.cluster.hosts,
         .summary = uses_cables
                        ? "All ranks are on one host, so this measures only the way between "
                          "its own NICs."
                        : "All ranks are on one host, so this measures its CPUs and memory, "
                          "and no fabric.",
         .advice = "Launch on several hosts, or under `crosstalk lab`."});
  if (context.cluster.hosts.size() == 1 || context.emulated) return;
  for (const auto& [library, variable] :
       {std::pair{"mpi", "UCX_NET_DEVICES"}, {"nccl", "NCCL_IB_HCA"}})
    if (plan.uses_transport(library))
      context.notes.push_back(
          {.code = fmt::format("{}-chooses-nic", library),
           .subjects = {library},
           .summary = fmt::format("The {} library picks its own network; for its jobs the NIC only "
                                  "says whose counters are read.",
                                  library),
           .advice = fmt::format("Steer it with its own settings, such as {}.", variable)});
}

void note_libraries(RankContext& context, const std::vector<std::string>& choices_by_rank) {
  std::map<std::string, std::set<std::string>> choices;
  for (const std::string& text : choices_by_rank)
    for (const auto line : split(text, '\n'))
      if (const auto space = line.find(' '); space != std::string_view::npos)
        choices[std::string(line.substr(0, space))].emplace(line.substr(space + 1));
  for (const auto& [library, chosen] : choices) {
    const std::string list = join({chosen.begin(), chosen.end()});
    context.facts.push_back({library + "_chose", list});
    context.notes.push_back(
        {.code = codes::library_choice,
         .subjects = {library},
         .summary = fmt::format("The {} library runs with: {}.", library, list)});
  }
}

}  // namespace

void check_sharing(Checkup& checkup, const RankContext& context, bool uses_gpu) {
  if (!context.host.is_first()) return;
  std::set<std::string> nics;
  std::set<std::string> gpus;
  for (int rank = 0; rank < context.world.size(); ++rank) {
    if (!context.shares_host_with(rank)) continue;
    const RankRow& row = context.ranks[rank];
    nics.insert(row.nic_label());
    gpus.insert(row.gpu.value_or(std::to_string(rank)));
  }
  const CheckupWriter host(checkup, own_host(context));
  std::vector<std::string> idle;
  for (const RdmaPort& port : context.rdma_ports)
    if (context.nic.rdma && port.is_active() && port.is_ethernet == context.nic.rdma->is_ethernet &&
        port.rate == context.nic.rdma->rate && !nics.contains(port.name()))
      idle.push_back(port.name());
  if (std::ssize(nics) < context.host.size() && !idle.empty())
    host.find(codes::nic_shared, Severity::warning,
              fmt::format("ranks share a NIC while {} stays idle", some_of(idle)),
              "Bind ranks to both sockets, or list a NIC for each with --nic.");
  if (uses_gpu && std::ssize(gpus) < context.host.size())
    host.find(codes::gpu_shared, Severity::warning, "ranks share a GPU, and take turns on it",
              "Launch no more ranks on a host than it has GPUs.");
}

void note_launch(RankContext& context, const Plan& plan, const std::string& library_choices) {
  Checkup own = check_own_nic(context, plan);
  if (plan.any_job([&](const Job& job) { return job.transport.name != "shm"; }))
    check_sharing(own, context, plan.any_job([](const Job& job) {
      return job.transport.memory != Memory::host;
    }));
  note_reach(context, plan);
  for (Finding& finding : gather_checkups(context.world, own).findings) {
    // What would stop the run has done so by now.
    finding.severity = std::max(finding.severity, Severity::warning);
    context.notes.push_back(std::move(finding));
  }
  note_libraries(context, context.world.gather_text(library_choices));
}

}  // namespace crosstalk
