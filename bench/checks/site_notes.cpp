#include "bench/checks/site_notes.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "bench/checks/gather.hpp"
#include "bench/checks/nic_checks.hpp"
#include "bench/transports/job_connections.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

bool sends_by_rdma(const Site& site, const Plan& plan) {
  return site.nic.rdma && (plan.uses_transport("verbs") || plan.uses_transport("ucx"));
}

const std::string& own_host(const Site& site) { return site.ranks[site.world.rank()].host; }

void note_choices(Checkup& checkup, const Site& site, const Plan& plan) {
  const Subject nic(checkup, own_host(site) + '/' + site.nic.label());
  const bool uses_rdma = sends_by_rdma(site, plan);
  if (site.nic_was_chosen && (site.cluster.hosts.size() > 1 || uses_rdma))
    nic.find("nic-chosen", Severity::info,
             !site.nic.rdma         ? "chosen as its host's fastest interface with an address"
             : site.gpu.visible > 0 ? "chosen as the fabric's nearest port to the rank's GPU"
                                    : "chosen as the fabric's nearest port to the rank's cores",
             "Use --nic to choose others.");
  if (!uses_rdma || !site.nic.is_up) return;
  if (site.nic.rdma->is_ethernet && !site.nic.rdma->named_gid &&
      plan.any_job([](const Job& job) { return !job.transport.gid_index; }) &&
      std::ranges::any_of(site.nic.rdma->gids, &Gid::is_roce_v2))
    nic.find("gid-chosen", Severity::info,
             fmt::format("GID {} is used, as the RoCE v2 address that best crosses routers",
                         choose_gid(*site.nic.rdma).index),
             "Set gid_index, or use --nic DEVICE:PORT:GID, to choose another.");
  if (!site.class_origin.empty())
    checkup.findings.push_back(
        {.code = "class-chosen",
         .subjects = {own_host(site)},
         .summary = fmt::format("The default traffic_class and service_level "
                                "are from {}.",
                                site.class_origin)});
}

Checkup check_own_nic(const Site& site, const Plan& plan) {
  Checkup checkup;
  std::vector<const Job*> own_jobs;
  for (const Arm& arm : plan.arms)
    for (const Job& job : arm.jobs)
      if (std::ranges::count(job.ranks, site.world.rank()) > 0 && needs_transport(site, job))
        own_jobs.push_back(&job);
  const auto users = site.host.allgather_text(own_jobs.empty() ? "" : site.nic.label());
  if (own_jobs.empty()) return checkup;
  const Subject subject(checkup, own_host(site) + '/' + site.nic.label());
  const DriverState driver = ask_driver(site.nic);
  if (std::ranges::find(users, site.nic.label()) - users.begin() == site.host.rank())
    check_nic(subject, site.nic, driver);
  for (const Job* job : own_jobs)
    check_transport_options(subject, site.nic, driver, job->transport);
  note_choices(checkup, site, plan);
  return checkup;
}

void note_reach(Site& site, const Plan& plan) {
  const bool uses_cables = sends_by_rdma(site, plan);
  if (site.cluster.hosts.size() == 1)
    site.notes.push_back(
        {.code = "one-host",
         .severity = Severity::warning,
         .subjects = site.cluster.hosts,
         .summary = uses_cables
                        ? "All ranks are on one host, so this measures only the way between "
                          "its own NICs."
                        : "All ranks are on one host, so this measures its CPUs and memory, "
                          "and no fabric.",
         .advice = "Launch on several hosts, or under `crosstalk lab`."});
  if (site.cluster.hosts.size() == 1 || site.emulated) return;
  for (const auto& [library, variable] :
       {std::pair{"mpi", "UCX_NET_DEVICES"}, {"nccl", "NCCL_IB_HCA"}})
    if (plan.uses_transport(library))
      site.notes.push_back(
          {.code = fmt::format("{}-chooses-nic", library),
           .subjects = {library},
           .summary = fmt::format("The {} library picks its own network; for its jobs the NIC only "
                                  "says whose counters are read.",
                                  library),
           .advice = fmt::format("Steer it with its own settings, such as {}.", variable)});
}

void note_libraries(Site& site, const std::vector<std::string>& choices_by_rank) {
  std::map<std::string, std::set<std::string>> choices;
  for (const std::string& text : choices_by_rank)
    for (const auto line : split(text, '\n'))
      if (const auto space = line.find(' '); space != std::string_view::npos)
        choices[std::string(line.substr(0, space))].emplace(line.substr(space + 1));
  for (const auto& [library, chosen] : choices) {
    const std::string list = join({chosen.begin(), chosen.end()});
    site.facts.push_back({library + "_chose", list});
    site.notes.push_back({.code = "library-choice",
                          .subjects = {library},
                          .summary = fmt::format("The {} library runs with: {}.", library, list)});
  }
}

}  // namespace

void check_sharing(Checkup& checkup, const Site& site, bool uses_gpu) {
  if (!site.host.is_first()) return;
  std::set<std::string> nics;
  std::set<std::string> gpus;
  for (int rank = 0; rank < site.world.size(); ++rank) {
    if (!site.shares_host_with(rank)) continue;
    const RankRow& row = site.ranks[rank];
    nics.insert(row.nic_label());
    gpus.insert(row.gpu.value_or(std::to_string(rank)));
  }
  const Subject host(checkup, own_host(site));
  std::vector<std::string> idle;
  for (const RdmaPort& port : site.rdma_ports)
    if (site.nic.rdma && port.is_active() && port.is_ethernet == site.nic.rdma->is_ethernet &&
        port.rate == site.nic.rdma->rate && !nics.contains(port.name()))
      idle.push_back(port.name());
  if (std::ssize(nics) < site.host.size() && !idle.empty())
    host.find("nic-shared", Severity::warning,
              fmt::format("ranks share a NIC while {} stays idle", some_of(idle)),
              "Bind ranks to both sockets, or list a NIC for each with --nic.");
  if (uses_gpu && std::ssize(gpus) < site.host.size())
    host.find("gpu-shared", Severity::warning, "ranks share a GPU, and take turns on it",
              "Launch no more ranks on a host than it has GPUs.");
}

void note_site(Site& site, const Plan& plan, const std::string& library_choices) {
  Checkup own = check_own_nic(site, plan);
  if (plan.any_job([&](const Job& job) { return job.transport.name != "shm"; }))
    check_sharing(own, site, plan.any_job([](const Job& job) {
      return job.transport.memory != Memory::host;
    }));
  note_reach(site, plan);
  for (Finding& finding : gather_checkups(site.world, own).findings) {
    // What would stop the run has done so by now.
    finding.severity = std::max(finding.severity, Severity::warning);
    site.notes.push_back(std::move(finding));
  }
  note_libraries(site, site.world.gather_text(library_choices));
}

}  // namespace crosstalk
