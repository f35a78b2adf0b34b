#include <algorithm>

#include "accept/search/widespread.hpp"
#include "accept/stages/stages.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"

namespace crosstalk {

StageResult check_hosts(const StageInput& input) {
  const AcceptContext& context = input.context;
  HostChecks checks = input.prober.check_hosts();
  StageResult result{.findings = context.cluster.fabric_notes,
                     .ranks_with_link = std::vector<int>()};
  std::vector<Finding> dead;
  std::set<Subject> dead_nics;
  std::set<std::string> on_dead_rails;
  for (Finding& finding : checks.findings) {
    // A PASS says that everything was tested.
    if (finding.code == codes::nic_untested) {
      finding.severity = Severity::error;
      result.leave_untested(some_of(finding.subjects) + ", because no rank has them");
    }
    if (finding.code == codes::link_down && finding.evidence.contains("rail"))
      for (const Subject& nic : finding.subjects) on_dead_rails.insert(nic.name);
  }
  for (int rank = 0; rank < context.cluster.ranks(); ++rank) {
    const PortStatus& port = checks.ports[rank];
    if (port.is_up) result.ranks_with_link->push_back(rank);
    if (port.fault.empty() || on_dead_rails.contains(context.cluster.nic_of(rank).name)) continue;
    dead_nics.insert(context.cluster.nic_of(rank));
    dead.push_back({codes::link_down,
                    Severity::error,
                    {context.cables[rank]},
                    fmt::format("{}: the link is {}, and should be up.",
                                context.describe_port(rank), port.fault),
                    context.advise_on_port(rank, "the cable and its switch port")});
  }
  // `doctor` has named those ports, and here their cables are named instead.
  std::erase_if(checks.findings, [&](const Finding& finding) {
    return finding.code == codes::link_down &&
           std::ranges::all_of(finding.subjects,
                               [&](const Subject& nic) { return dead_nics.contains(nic); });
  });
  add_by_code(result.findings, checks.findings, static_cast<int>(context.cluster.hosts.size()));
  add_unless_widespread(result.findings, merge_findings(dead), context.cluster.ranks(),
                        "NICs have no link");
  return result;
}

}  // namespace crosstalk
