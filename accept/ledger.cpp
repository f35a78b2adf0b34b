#include "accept/ledger.hpp"

#include "core/checkup.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

class Ledger {
 public:
  Ledger(const AcceptContext& context, const StageResult& found)
      : context_(context), found_(found), fabric_(context.blueprint()) {
    for (const Finding& finding : found.findings)
      if (finding.code == codes::switch_down && finding.severity == Severity::error)
        dead_switches_.insert(finding.subjects.front().name);
    for (int rank = 0; rank < context.cluster.ranks(); ++rank)
      ranks_on_[context.ends[rank].name].push_back(rank);
  }

  std::vector<TestedPart> parts() && {
    if (fabric_ != nullptr)
      add_planned();
    else
      add_launched();
    return std::move(parts_);
  }

 private:
  using Kind = TestedPart::Kind;
  using State = TestedPart::State;

  static void settle(TestedPart& part, std::string why_untested) {
    part.state = why_untested.empty() ? State::healthy : State::untested;
    part.reason = std::move(why_untested);
  }

  [[nodiscard]] std::string why_no_streams() const {
    if (!found_.out_of_time.empty()) return "the budget ran out";
    if (found_.has_fault({codes::cpu_bound})) return "the test lacked CPU time";
    if (!found_.bandwidth) return "no streams ran";
    return found_.bandwidth->healthy_ranks.empty() ? "the fabric as a whole did not pass" : "";
  }

  [[nodiscard]] std::string why_nic_untested(const std::string& name, const PortName& leaf) const {
    const auto ranks = ranks_on_.find(name);
    if (ranks == ranks_on_.end()) return "no rank was launched there";
    const auto has_passed = [&](int rank) {
      return (found_.bandwidth && found_.bandwidth->healthy_ranks.contains(rank)) ||
             (found_.bonds && found_.bonds->has_passed(rank));
    };
    if (std::ranges::any_of(ranks->second, has_passed)) return "";
    if (dead_switches_.contains(leaf.device)) return leaf.device + " is down";
    if (found_.slow_hosts &&
        found_.slow_hosts->contains(context_.cluster.host_of_rank[ranks->second.front()]))
      return "its host is slow";
    const std::string cause = why_no_streams();
    return cause.empty() ? "no stream with a healthy peer passed there in both directions" : cause;
  }

  void add_nic(const std::string& name, PortName port, PortName leaf, std::string cable) {
    TestedPart& nic = parts_.emplace_back(TestedPart{.kind = Kind::nic,
                                                     .name = name,
                                                     .lower = std::move(port),
                                                     .upper = std::move(leaf),
                                                     .cable = std::move(cable)});
    if (const auto ranks = ranks_on_.find(name); ranks != ranks_on_.end()) {
      nic.lower.port = context_.port_of(ranks->second.front()).port;
      nic.alias = context_.cluster.nic_of(ranks->second.front()).name;
    }
    settle(nic, why_nic_untested(name, nic.upper));
  }

  /// Its NICs are the parts from `first_nic` on.
  void add_host(const std::string& name, std::string planned_name, std::size_t first_nic) {
    const auto nic = std::ranges::find(parts_.begin() + static_cast<std::ptrdiff_t>(first_nic),
                                       parts_.end(), State::untested, &TestedPart::state);
    TestedPart host{.kind = Kind::host, .name = name, .lower = {std::move(planned_name)}};
    settle(host, nic == parts_.end() ? "" : nic->reason);
    parts_.push_back(std::move(host));
  }

  void add_link(TestedPart link, std::string why_untested) {
    const auto& bandwidth = found_.bandwidth;
    if (bandwidth && bandwidth->link_rates_bps.contains(link.name))
      link.rate_bps = bandwidth->link_rates_bps.at(link.name);
    if (why_untested.empty()) why_untested = why_no_streams();
    if (why_untested.empty())
      why_untested = (found_.trust && !found_.trust->holds) || !link.rate_bps
                         ? "no stream could be held to them in both directions"
                         : "their streams were slowed by another fault";
    const auto rank = context_.rank_on_cable.find(link.name);
    const bool is_healthy = (bandwidth && bandwidth->healthy_links.contains(link.name)) ||
                            (found_.bonds && rank != context_.rank_on_cable.end() &&
                             found_.bonds->has_passed(rank->second));
    link.kind = Kind::link;
    settle(link, is_healthy ? "" : std::move(why_untested));
    parts_.push_back(std::move(link));
  }

  void add_planned() {
    const Fabric& fabric = *fabric_;
    const Adjacency adjacency(fabric);
    std::map<int, std::size_t> part_of_nic;
    for (const Fabric::Host& host : fabric.hosts) {
      const std::size_t first = parts_.size();
      for (int nic = host.first_nic; nic < host.first_nic + host.nic_count; ++nic) {
        part_of_nic[nic] = parts_.size();
        const auto cables = adjacency.all(nic);
        const bool has_one = cables.size() == 1;
        add_nic(fabric.node_name(nic), {host.name, device_name(fabric.nics[nic])},
                has_one ? port_name(fabric, cables.front().link, cables.front().node) : PortName{},
                has_one ? fabric.link_name(cables.front().link) : "");
      }
      const auto launched = context_.launched_hosts.find(host.name);
      add_host(launched != context_.launched_hosts.end() ? launched->second : host.name, host.name,
               first);
    }
    add_planned_links(part_of_nic);
  }

  void add_planned_links(const std::map<int, std::size_t>& part_of_nic) {
    const Fabric& fabric = *fabric_;
    for (int link = 0; link < std::ssize(fabric.links); ++link) {
      const Fabric::Link& cable = fabric.links[link];
      TestedPart part{.name = fabric.link_name(link),
                      .lower = port_name(fabric, link, cable.lower),
                      .upper = port_name(fabric, link, cable.upper),
                      .tier = fabric.tier_of(cable.lower)};
      if (const auto rate = fabric.known_rate(link)) part.line_rate_bps = rate->bits_per_second;
      std::string why =
          context_.links_in_test[link] ? "" : "no path between launched NICs is there";
      if (fabric.is_nic(cable.lower)) {
        const TestedPart& nic = parts_[part_of_nic.at(cable.lower)];
        if (!nic.cable.empty() || part.lower.port.empty()) part.lower = nic.lower;
        why = nic.reason;
      }
      for (const PortName* end : {&part.lower, &part.upper})
        if (dead_switches_.contains(end->device)) why = end->device + " is down";
      add_link(std::move(part), std::move(why));
    }
  }

  void add_launched() {
    const ClusterView& cluster = context_.cluster;
    std::vector<std::vector<int>> ranks_of(cluster.hosts.size());
    for (const auto& [name, ranks] : ranks_on_)
      ranks_of[cluster.host_of_rank[ranks.front()]].push_back(ranks.front());
    for (std::size_t host = 0; host < cluster.hosts.size(); ++host) {
      const std::size_t first = parts_.size();
      std::ranges::sort(ranks_of[host]);
      for (const int rank : ranks_of[host])
        add_nic(context_.ends[rank].name, context_.port_of(rank), {}, "");
      add_host(cluster.hosts[host], cluster.hosts[host], first);
    }
    if (!found_.paths) return;
    const TraceMap& map = found_.paths->found.map;
    for (const auto& [link, cable] : map.cables)
      add_link({.name = found_.paths->links.name(link),
                .lower = cable.rank >= 0 ? context_.port_of(cable.rank) : PortName{cable.lower},
                .upper = {cable.upper},
                .tier = cable.rank >= 0 || !map.switches.contains(cable.lower)
                            ? 0
                            : map.switches.at(cable.lower).tier},
               "");
  }

  const AcceptContext& context_;
  const StageResult& found_;
  const Fabric* fabric_;
  std::set<std::string> dead_switches_;
  std::map<std::string, std::vector<int>> ranks_on_;  ///< by their NIC's name
  std::vector<TestedPart> parts_;
};

}  // namespace

Verdict verdict_of(const AcceptContext& context, const StageResult& found) {
  std::vector<Finding> findings = found.findings;
  if (!found.out_of_time.empty())
    findings.push_back({codes::budget_spent,
                        Severity::error,
                        {},
                        fmt::format("The budget of {} ran out, and these were not tested: {}.",
                                    format_seconds(seconds(context.settings.budget.value())),
                                    some_of(found.out_of_time)),
                        "Run again with a larger --budget, or none."});
  Verdict verdict{.findings = merge_findings(findings),
                  .untested = found.untested,
                  .pairs = found.pairs,
                  .hosts = context.cluster.hosts,
                  .emulated = context.cluster.emulated,
                  .rounds = found.rounds,
                  .parts = Ledger(context, found).parts()};
  mark_faulty_parts(verdict.parts, verdict.findings);
  for (const TraceEnd& end : context.ends) verdict.nics.push_back(end.name);
  if (found.reach) verdict.usual_latency_s = found.reach->usual_latency_s;
  if (found.paths) verdict.inferred = found.paths->inferred;
  if (const auto& bandwidth = found.bandwidth) {
    verdict.usual_rate_bps = bandwidth->usual_rate_bps;
    verdict.links = bandwidth->links;
    verdict.links_covered = bandwidth->links_covered;
    verdict.link_shares = bandwidth->link_shares;
  }
  return verdict;
}

}  // namespace crosstalk
