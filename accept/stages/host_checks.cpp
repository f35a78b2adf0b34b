#include <algorithm>

#include "accept/search/dead_leaves.hpp"
#include "accept/search/widespread.hpp"
#include "accept/stages/stages.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"

namespace crosstalk {

StageResult check_hosts(const StageInput& input) {
  const AcceptContext& context = input.context;
  HostChecks checks = input.prober.check_hosts();
  StageResult result{.findings = context.cluster.fabric_notes,
                     .has_tested = true,
                     .ranks_with_link = std::vector<int>(),
                     .lossless_ranks = std::set<int>()};
  std::set<int> dead_ranks;
  std::set<std::string> dead_nics;
  for (int rank = 0; rank < context.cluster.ranks(); ++rank) {
    if (checks.ports[rank].is_lossless) result.lossless_ranks->insert(rank);
    if (checks.ports[rank].fault.empty()) continue;
    dead_ranks.insert(rank);
    dead_nics.insert(context.cluster.nic_of(rank).name);
  }
  std::ranges::move(take_dead_leaves(context, dead_ranks, "have no link"),
                    std::back_inserter(result.findings));
  std::vector<Finding> dead;
  std::set<std::string> on_faulty_rails;
  for (Finding& finding : checks.findings) {
    // A PASS says that everything was tested.
    if (finding.code == codes::nic_untested) {
      finding.severity = Severity::error;
      result.leave_untested(some_of(finding.subjects) + ", because no rank has them");
    }
    // Testing a faulty rail would blame each of its cables, and drain every host.
    if (finding.evidence.contains("rail")) {
      for (const Subject& nic : finding.subjects) on_faulty_rails.insert(nic.name);
      result.leave_untested(
          fmt::format("rail {:.0f}, because of its fault", finding.evidence.at("rail")));
    }
  }
  for (int rank = 0; rank < context.cluster.ranks(); ++rank) {
    if (const std::string name = context.cluster.nic_of(rank).name;
        on_faulty_rails.contains(name)) {
      if (dead_ranks.contains(rank)) dead_nics.erase(name);
      continue;
    }
    const PortStatus& port = checks.ports[rank];
    if (port.is_up) result.ranks_with_link->push_back(rank);
    if (!dead_ranks.contains(rank)) continue;
    dead.push_back({codes::link_down,
                    Severity::error,
                    {context.cables[rank]},
                    fmt::format("{}: the link is {}, and should be up.",
                                context.describe_port(rank), port.fault),
                    context.advise_on_port(rank, "the cable and its switch port")});
  }
  // `doctor` has named those ports, and here their cables or their switch are named instead.
  std::erase_if(checks.findings, [&](const Finding& finding) {
    return finding.code == codes::link_down &&
           std::ranges::all_of(finding.subjects,
                               [&](const Subject& nic) { return dead_nics.contains(nic.name); });
  });
  // A later stage holds a stream to each member.
  std::erase_if(checks.findings,
                [](const Finding& finding) { return finding.code == codes::bond_underused; });
  add_by_code(result.findings, checks.findings, static_cast<int>(context.cluster.hosts.size()));
  add_unless_widespread(result.findings, merge_findings(dead), context.cluster.ranks(),
                        "NICs have no link");
  return result;
}

}  // namespace crosstalk
