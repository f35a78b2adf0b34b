#include "bench/site_notes.hpp"

#include <fmt/core.h>

#include <set>

#include "core/text.hpp"

namespace crosstalk {
namespace {

bool uses_transport(const Plan& plan, std::string_view transport) {
  return std::ranges::any_of(plan.arms, [&](const Arm& arm) {
    return std::ranges::any_of(arm.jobs,
                               [&](const Job& job) { return job.carriage.transport == transport; });
  });
}

}  // namespace

std::vector<Finding> notes_on_nics(const Site& site, const Plan& plan) {
  std::vector<Finding> notes;
  std::set<std::string> distinct;
  for (const RankRow& rank : site.ranks)
    if (!rank.nic.empty()) distinct.insert(rank.nic);
  const std::vector<std::string> nics(distinct.begin(), distinct.end());

  if (site.cluster.hosts.size() == 1)
    notes.push_back(
        {.code = "one-host",
         .severity = Severity::warning,
         .subjects = site.cluster.hosts,
         .summary =
             "All ranks are on one host, so this measures its CPUs and memory, and no fabric.",
         .advice = "Launch on several hosts, or under `crosstalk lab`."});
  else if (site.nic_was_chosen && !nics.empty())
    notes.push_back(
        {.code = "nic-chosen",
         .subjects = nics,
         .summary = fmt::format("The NIC is {}, the fastest on its host with an address.",
                                join(nics, " or ")),
         .advice = "Use --nic to choose another."});
  if (site.cluster.hosts.size() > 1 && !site.emulated && uses_transport(plan, "mpi"))
    notes.push_back({.code = "mpi-chooses-nic",
                     .subjects = nics,
                     .summary = "The MPI library picks its own network; for its jobs the NIC only "
                                "says whose counters are read.",
                     .advice = "Steer MPI with its own settings, such as UCX_NET_DEVICES."});
  return notes;
}

}  // namespace crosstalk
