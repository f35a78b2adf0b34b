#include "bench/checks/host_comparison.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

Subject port_subject(const HostSummary& host, const HostSummary::Port& port) {
  return Subject::of_nic(host.name + '/' + port.label, host.name);
}

/// What is wrong with a port, as no sentence yet. Nothing for a healthy one.
using PortTest = std::function<std::optional<Finding>(const HostSummary::Port&)>;

std::optional<Finding> judge_rail(const std::vector<HostSummary>& hosts, std::size_t rail,
                                  const PortTest& test) {
  std::optional<Finding> found;
  std::set<std::string> labels;
  std::vector<Subject> ports;
  for (const HostSummary& host : hosts) {
    if (host.rails.empty()) continue;
    if (host.rails.size() < 2 || rail >= host.rails.size()) return std::nullopt;
    found = test(host.rails[rail]);
    if (!found) return std::nullopt;
    labels.insert(host.rails[rail].label);
    ports.push_back(Subject::of_nic(port_subject(host, host.rails[rail]).name, ""));
  }
  if (!found || ports.size() < 2) return std::nullopt;
  found->summary =
      fmt::format("Rail {} ({}), on all {} hosts: {}.", rail,
                  some_of(std::vector(labels.begin(), labels.end())), ports.size(), found->summary);
  found->subjects = std::move(ports);
  found->evidence["rail"] = static_cast<double>(rail);
  found->advice =
      "Check that rail's switch and its ports' settings. If the rail is not part of the fabric, "
      "leave it out with --nic or NCCL_IB_HCA.";
  return found;
}

std::vector<Finding> judge_ports(const std::vector<HostSummary>& hosts, const PortTest& test) {
  std::size_t rails = 0;
  for (const HostSummary& host : hosts) rails = std::max(rails, host.rails.size());
  std::vector<Finding> findings;
  std::vector<Finding> of_ports;
  for (std::size_t rail = 0; rail < rails; ++rail) {
    if (auto whole = judge_rail(hosts, rail, test)) {
      findings.push_back(std::move(*whole));
      continue;
    }
    for (const HostSummary& host : hosts)
      if (auto found = rail < host.rails.size() ? test(host.rails[rail]) : std::nullopt)
        of_ports.emplace_back(std::move(*found)).subjects = {port_subject(host, host.rails[rail])};
  }
  for (Finding& finding : merge_findings(of_ports)) {
    finding.summary = fmt::format("{}: {}.", some_of(finding.subjects), finding.summary);
    findings.push_back(std::move(finding));
  }
  return findings;
}

/// A link trains down and never up, so it is the highest that more than a stray few have.
std::optional<Rate> intended_rate(const std::vector<HostSummary>& hosts) {
  constexpr std::size_t stray_share = 8;
  std::vector<Rate> rates;
  for (const HostSummary& host : hosts)
    for (const HostSummary::Port& port : host.rails)
      if (port.rate) rates.push_back(*port.rate);
  if (rates.empty()) return std::nullopt;
  std::ranges::sort(rates, std::greater());
  return rates[(rates.size() - 1) / stray_share];
}

/// Hosts that name or number their devices differently need different values of these.
constexpr std::string_view per_host_variables =
    "NCCL_IB_HCA NCCL_IB_GID_INDEX NCCL_IB_PKEY NCCL_SOCKET_IFNAME NCCL_TOPO_FILE NCCL_CONF_FILE";

/// NCCL's ranks hang or crawl if they disagree on anything but names and logging.
Severity severity_of_difference(const std::string& variable) {
  const bool may_differ = !variable.starts_with("NCCL_") || variable.starts_with("NCCL_DEBUG") ||
                          std::ranges::count(words(per_host_variables), variable) > 0;
  return may_differ ? Severity::warning : Severity::error;
}

}  // namespace

std::vector<HostSummary> summarize_hosts(const RankContext& context) {
  std::optional<HostSummary> own;
  if (context.host.is_first()) {
    own = {.name = context.own_row().host, .settings = context.inventory.settings()};
    const std::vector<RankRow> ranks = context.host_rows();
    for (const Nic& nic : context.devices.host_nics)
      if (!nic.name.empty())
        own->rails.push_back({nic.label(), nic.is_up ? "" : nic.state(),
                              nic.is_up ? nic.rate : std::nullopt,
                              std::ranges::count(ranks, nic.label(), &RankRow::nic_label) > 0});
  }
  std::vector<HostSummary> hosts;
  for (auto& each : context.world.gather(own))
    if (each) hosts.push_back(std::move(*each));
  return hosts;
}

std::vector<Finding> find_dead_ports(const std::vector<HostSummary>& hosts) {
  return judge_ports(hosts, [](const HostSummary::Port& port) -> std::optional<Finding> {
    if (port.fault.empty()) return std::nullopt;
    return Finding{.code = codes::link_down,
                   .severity = Severity::error,
                   .summary = "the port is " + port.fault,
                   .advice =
                       "Check its cable, its switch port and, on InfiniBand, the subnet "
                       "manager: `rdma link`, `ip link`."};
  });
}

std::vector<Finding> compare_rates(const std::vector<HostSummary>& hosts) {
  const std::optional<Rate> intended = intended_rate(hosts);
  const auto by_rate = [&](const HostSummary::Port& port) -> std::optional<Finding> {
    if (!port.rate || !intended || port.rate == intended) return std::nullopt;
    return Finding{.code = codes::config_mismatch,
                   .severity = Severity::error,
                   .summary = fmt::format("the rate is {}, and comparable ports have {}",
                                          format_rate(*port.rate), format_rate(*intended)),
                   .advice = "Check the cable, the optics and the negotiated speed and width."};
  };
  return judge_ports(hosts, by_rate);
}

std::vector<Finding> find_untested_ports(const std::vector<HostSummary>& hosts) {
  Finding finding{.code = codes::nic_untested, .severity = Severity::warning};
  std::size_t most = 0;
  for (const HostSummary& host : hosts) {
    most = std::max(most, host.rails.size());
    for (const HostSummary::Port& port : host.rails)
      if (!port.has_rank && port.fault.empty())
        finding.subjects.push_back(Subject::of_nic(port_subject(host, port).name, ""));
  }
  if (finding.subjects.empty()) return {};
  finding.summary =
      fmt::format("{}: no rank has the port, so no traffic tests it.", some_of(finding.subjects));
  finding.advice =
      fmt::format("Launch {} ranks on each host, or name the ports to test with --nic.", most);
  return {finding};
}

std::vector<Finding> compare_settings(const std::vector<HostSummary>& hosts) {
  std::set<std::string> variables;
  for (const HostSummary& host : hosts)
    for (const auto& [variable, value] : host.settings.values) variables.insert(variable);
  variables.erase("NCCL_HOSTID");  // it is there to differ
  std::vector<Fact> facts;
  for (const std::string& variable : variables)
    for (const HostSummary& host : hosts) {
      const auto found = host.settings.values.find(variable);
      facts.push_back({Subject::of_host(host.name), "setting " + variable,
                       found == host.settings.values.end() ? "unset" : '"' + found->second + '"',
                       "", severity_of_difference(variable)});
    }
  std::vector<Finding> findings = find_mismatches(facts);
  for (Finding& finding : findings) {
    finding.advice =
        "Use the same value everywhere, in the environment and in nccl.conf. mpirun passes a "
        "variable to other hosts only with -x.";
    // The launching shell is then the likelier cause, which is no reason to drain a host.
    if (finding.subjects.size() == hosts.size() ||
        finding.subjects == std::vector{Subject::of_host(hosts.front().name)})
      for (Subject& subject : finding.subjects) subject.host.clear();
  }
  return findings;
}

std::vector<Finding> compare_hosts(const RankContext& context) {
  const std::vector<HostSummary> hosts = summarize_hosts(context);
  std::vector<Finding> findings;
  for (const auto compare : {find_dead_ports, compare_rates, compare_settings})
    std::ranges::move(compare(hosts), std::back_inserter(findings));
  // One process by itself looks at its host, and is no rehearsal of a launch.
  if (context.world.size() > 1)
    std::ranges::move(find_untested_ports(hosts), std::back_inserter(findings));
  return findings;
}

}  // namespace crosstalk
