#include "topology/fabric_audit.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "topology/port_names.hpp"

namespace crosstalk {
namespace {

/// Of two that are equally common, the higher.
template <class Value>
Value commonest(const std::map<Value, int>& counts) {
  return std::ranges::max_element(
             counts, {}, [](const auto& entry) { return std::pair(entry.second, entry.first); })
      ->first;
}

class Audit {
 public:
  explicit Audit(const Fabric& fabric) : fabric_(fabric), adjacency_(fabric) {
    std::map<int, int> counts;
    for (const Fabric::Host& host : fabric.hosts) ++counts[host.nic_count];
    if (!counts.empty()) usual_nics_ = commonest(counts);
  }

  std::vector<Finding> findings() && {
    find_slow_links();
    if (fabric_.cables_known) find_missing_uplinks();
    find_missing_nics();
    find_wrong_rails();
    return merge_findings(findings_);
  }

 private:
  /// Such as a storage or a management host.
  [[nodiscard]] bool is_of_other_kind(const Fabric::Host& host) const {
    return 2 * host.nic_count <= usual_nics_ && host.nic_count + 1 < usual_nics_;
  }

  [[nodiscard]] std::pair<int, int> tiers_of(int link) const {
    return {fabric_.tier_of(fabric_.links[link].lower), fabric_.tier_of(fabric_.links[link].upper)};
  }

  void find_slow_links() {
    std::map<std::pair<int, int>, std::map<double, int>> counts;
    std::map<std::pair<int, int>, int> totals;
    for (int link = 0; link < std::ssize(fabric_.links); ++link)
      if (const auto rate = fabric_.known_rate(link); rate && !fabric_.links[link].notional) {
        ++counts[tiers_of(link)][rate->bits_per_second];
        ++totals[tiers_of(link)];
      }
    for (int link = 0; link < std::ssize(fabric_.links); ++link) {
      const auto rate = fabric_.known_rate(link);
      if (!rate || fabric_.links[link].notional) continue;
      const std::map<double, int>& peers = counts.at(tiers_of(link));
      const Rate usual{commonest(peers)};
      if (rate->bits_per_second > 0.9 * usual.bits_per_second) continue;
      const int alike = peers.at(rate->bits_per_second);
      const int lower = fabric_.links[link].lower;
      const bool looks_designed =
          (alike > 2 && 4 * alike >= totals.at(tiers_of(link))) ||
          (fabric_.is_nic(lower) && is_of_other_kind(fabric_.hosts[fabric_.nics[lower].host]));
      add_slow_link(link, *rate, usual, looks_designed);
    }
  }

  void add_slow_link(int link, Rate rate, Rate usual, bool looks_designed) {
    findings_.push_back(
        {codes::slow_link,
         looks_designed ? Severity::warning : Severity::error,
         {link_subject(fabric_, link)},
         fmt::format("{}: the link runs at {}, and most of its tier at {}.",
                     describe_link(fabric_, link), format_rate(rate), format_rate(usual)),
         "Check the cable, the optics, and the width and speed at both ports.",
         {{"measured_bps", rate.bits_per_second},
          {"expected_bps", usual.bits_per_second},
          {"share_of_usual", rate.bits_per_second / usual.bits_per_second}}});
  }

  /// By the switch above, how many cables lead there.
  [[nodiscard]] std::map<int, int> uplinks_of(int node) const {
    std::map<int, int> cables;
    for (const auto& neighbour : adjacency_.switches(node))
      if (fabric_.tier_of(neighbour.node) > fabric_.tier_of(node)) ++cables[neighbour.node];
    return cables;
  }

  /// A switch's peers are those of its tier, since a missing cable never adds to a count.
  void find_missing_uplinks() {
    std::map<int, int> uplinks;
    std::map<int, std::map<int, int>> counts;
    for (int node = fabric_.nic_count(); node < fabric_.node_count(); ++node) {
      if (fabric_.switch_at(node).notional) continue;
      for (const auto& [above, cables] : uplinks_of(node)) uplinks[node] += cables;
      ++counts[fabric_.tier_of(node)][uplinks[node]];
    }
    for (const auto& [node, own] : uplinks) {
      const int usual = commonest(counts.at(fabric_.tier_of(node)));
      if (own >= usual) continue;
      const std::string name = fabric_.node_name(node);
      findings_.push_back({codes::link_down,
                           Severity::error,
                           {Subject::of_link(name + "-*")},
                           fmt::format("{} has {}, and most of its tier have {}{}.", name,
                                       counted(own, "uplink"), usual, where_short(node)),
                           "Check its ports that are down, and their cables.",
                           {{"uplinks", own}, {"usual_uplinks", usual}}});
    }
  }

  /// The switches that it has fewer cables to than most of those that share a switch with it.
  [[nodiscard]] std::string where_short(int node) const {
    std::map<int, int> own = uplinks_of(node);
    std::set<int> siblings;
    for (const auto& [above, cables] : own)
      for (const auto& below : adjacency_.switches(above))
        if (fabric_.tier_of(below.node) == fabric_.tier_of(node)) siblings.insert(below.node);
    std::map<int, int> with_more;
    for (const int sibling : siblings)
      for (const auto& [above, cables] : uplinks_of(sibling))
        if (cables > own[above]) ++with_more[above];
    std::vector<std::string> names;
    for (const auto& [above, count] : with_more)
      if (2 * count >= std::ssize(siblings)) names.push_back(fabric_.node_name(above));
    return names.empty() ? "" : "; it is short of cables to " + some_of(names);
  }

  void find_missing_nics() {
    std::vector<Subject> others;
    for (const Fabric::Host& host : fabric_.hosts)
      if (is_of_other_kind(host))
        others.push_back(Subject::of_host(host.name));
      else if (host.nic_count < usual_nics_)
        findings_.push_back(
            {codes::nic_missing,
             Severity::error,
             {Subject::of_host(host.name)},
             fmt::format("{} has {} on the fabric, and most hosts have {}.", host.name,
                         counted(host.nic_count, "NIC"), usual_nics_),
             fmt::format("Find the port that is down: `crosstalk doctor` on {}.", host.name),
             {{"nics", host.nic_count}, {"usual_nics", usual_nics_}}});
    if (!others.empty())
      findings_.push_back({codes::nic_missing, Severity::warning, others,
                           fmt::format("{}: at most half of the {} NICs that most hosts have.",
                                       some_of(others), usual_nics_),
                           "That is usual for storage and management hosts."});
  }

  /// Only a host with all its NICs shows their rails, and only a leaf that keeps to one has a rail.
  void find_wrong_rails() {
    std::map<int, std::vector<Adjacency::Neighbour>> nics_on;
    for (int leaf = fabric_.nic_count(); leaf < fabric_.node_count(); ++leaf)
      for (const auto& cable : adjacency_.nics(leaf))
        if (fabric_.hosts[fabric_.nics[cable.node].host].nic_count == usual_nics_)
          nics_on[leaf].push_back(cable);
    for (const auto& [leaf, cables] : nics_on) {
      std::map<int, int> counts;
      for (const auto& cable : cables) ++counts[fabric_.rail_of(cable.node)];
      const int rail = commonest(counts);
      if (4 * counts.at(rail) < 3 * std::ssize(cables)) continue;
      for (const auto& cable : cables)
        if (fabric_.rail_of(cable.node) != rail) add_wrong_rail(cable, rail);
    }
  }

  void add_wrong_rail(Adjacency::Neighbour cable, int leaf_rail) {
    findings_.push_back(
        {codes::miswired,
         Severity::error,
         {Subject::of_nic(fabric_.node_name(cable.node), link_subject(fabric_, cable.link).host)},
         fmt::format("{}: the NIC is of rail {}, and the leaf's other NICs are of rail {}.",
                     describe_link(fabric_, cable.link), fabric_.rail_of(cable.node), leaf_rail),
         "Move the cable to its rail's leaf."});
  }

  const Fabric& fabric_;
  Adjacency adjacency_;
  int usual_nics_ = 0;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> audit_fabric(const Fabric& fabric) { return Audit(fabric).findings(); }

}  // namespace crosstalk
