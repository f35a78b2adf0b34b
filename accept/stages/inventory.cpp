#include <algorithm>

#include "accept/stages/stages.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "topology/fabric_audit.hpp"

namespace crosstalk {
namespace {

void add_missing_hosts(StageResult& result, const std::vector<std::string>& hosts,
                       bool are_expected) {
  if (hosts.empty()) return;
  Finding& finding = result.findings.emplace_back(
      Finding{codes::host_missing,
              are_expected ? Severity::error : Severity::warning,
              {},
              fmt::format("{}: {}, and not launched.", some_of(hosts),
                          are_expected ? "expected" : "in the fabric file"),
              are_expected ? "Check that each is up, and in the launcher's host list."
                           : "To fail on that, add --expect all."});
  for (const std::string& host : hosts) finding.subjects.push_back(Subject::of_host(host));
}

/// Those of the fabric file, on the hosts that were launched.
void find_nics_without_rank(const AcceptContext& context, StageResult& result) {
  const Fabric& fabric = *context.blueprint();
  std::vector<bool> has_rank(fabric.nics.size());
  for (const TraceEnd& end : context.ends) has_rank[end.nic] = true;
  std::vector<Subject> nics;
  for (int nic = 0; nic < fabric.nic_count(); ++nic)
    if (!has_rank[nic] && context.launched_hosts.contains(fabric.hosts[fabric.nics[nic].host].name))
      nics.push_back(Subject::of_nic(fabric.node_name(nic), ""));
  const bool are_expected =
      context.settings.expects_all || !context.settings.expected_hosts.empty();
  if (!nics.empty())
    result.findings.push_back(
        {codes::nic_untested, are_expected ? Severity::error : Severity::warning, nics,
         fmt::format("{}: in the fabric file, and no rank has them.", some_of(nics)),
         "Launch a rank for each NIC, and check with `crosstalk doctor` that each is there."});
}

}  // namespace

/// Compares the launch with the fabric file, and with the hosts that are expected.
StageResult find_missing_parts(const StageInput& input) {
  const AcceptContext& context = input.context;
  const AcceptSettings& settings = context.settings;
  HostIndex present;
  for (const std::string& host : context.cluster.hosts) present.add(host);
  for (const auto& host : context.launched_hosts) present.add(host.first);
  HostIndex listed;
  std::vector<std::string> expected;
  for (const std::string& host : settings.expected_hosts) {
    if (present.find(host).empty() && listed.find(host).empty()) expected.push_back(host);
    listed.add(host);
  }
  StageResult result;
  std::vector<std::string> others;
  if (const Fabric* fabric = context.blueprint()) {
    for (const Fabric::Host& host : fabric->hosts)
      if (!context.launched_hosts.contains(host.name) && listed.find(host.name).empty())
        (settings.expects_all ? expected : others).push_back(host.name);
    find_nics_without_rank(context, result);
  }
  add_missing_hosts(result, expected, true);
  // A prolog sees only its own job's hosts.
  if (!settings.is_quick) add_missing_hosts(result, others, false);
  return result;
}

/// `fabric --audit`, for the parts in the test. In a file that someone wrote, a difference may be
/// meant.
StageResult audit_blueprint(const StageInput& input) {
  const AcceptContext& context = input.context;
  const Fabric* fabric = context.blueprint();
  if (fabric == nullptr) return {};
  std::set<std::string> links;
  for (int link = 0; link < std::ssize(fabric->links); ++link)
    if (context.links_in_test[link])
      links.insert({fabric->link_name(link), fabric->link_group_name(link)});
  StageResult result{.has_tested = true};
  for (Finding& finding : audit_fabric(*fabric)) {
    std::erase_if(finding.subjects, [&](const Subject& subject) {
      return subject.kind == Subject::Kind::link ? !links.contains(subject.name)
                                                 : !context.launched_hosts.contains(subject.host);
    });
    if (!fabric->is_discovered) finding.severity = Severity::warning;
    if (!finding.subjects.empty())
      result.findings.push_back(context.as_launched(std::move(finding)));
  }
  return result;
}

}  // namespace crosstalk
