#include "topology/node_match.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "core/lists.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

class NodeMatcher {
 public:
  NodeMatcher(const Fabric& blueprint, const Fabric& observed)
      : blueprint_(blueprint),
        observed_(observed),
        planned_next_(blueprint),
        observed_next_(observed),
        matches_(observed.node_count(), -1),
        is_taken_(blueprint.node_count()) {}

  std::vector<int> match() && {
    HostIndex planned;
    for (const Fabric::Host& host : blueprint_.hosts) planned.add(host.name);
    for (const Fabric::Host& host : observed_.hosts) {
      std::vector<int> found = planned.find(host.name);
      // A switch may know a host by its name in another domain.
      if (found.empty()) found = planned.find(short_name(host.name));
      if (found.size() == 1) hosts_.emplace_back(&host, &blueprint_.hosts[found.front()]);
    }
    match_nics([&](const auto& hosts, int seen, int wanted) {
      const Fabric::Nic& one = observed_.nics[seen];
      const Fabric::Nic& other = blueprint_.nics[wanted];
      if (!one.device.empty() && !other.device.empty())
        return one.device == other.device && (one.port == other.port || one.port * other.port == 0);
      return hosts.first->nic_count == hosts.second->nic_count &&
             observed_.rail_of(seen) == blueprint_.rail_of(wanted);
    });
    match_switches_by_name();
    for (int tier = 1; tier <= observed_.tier_count(); ++tier) match_switches_by_cables(tier);
    // A missing NIC shifts the others' places on its host, so these go by their leaves.
    match_nics([&](const auto&, int seen, int wanted) {
      const int leaf = observed_.nics[seen].leaf;
      return leaf >= 0 && matches_[observed_.node_of_switch(leaf)] ==
                              blueprint_.node_of_switch(blueprint_.nics[wanted].leaf);
    });
    match_nics([](const auto&, int, int) { return true; });
    return std::move(matches_);
  }

 private:
  void pair(int seen, int wanted) {
    if (matches_[seen] >= 0 || is_taken_[wanted]) return;
    matches_[seen] = wanted;
    is_taken_[wanted] = true;
  }

  template <class Test>
  void match_nics(Test is_same) {
    for (const auto& hosts : hosts_)
      for (int seen = hosts.first->first_nic;
           seen < hosts.first->first_nic + hosts.first->nic_count; ++seen)
        for (int wanted = hosts.second->first_nic;
             wanted < hosts.second->first_nic + hosts.second->nic_count; ++wanted)
          if (is_same(hosts, seen, wanted)) pair(seen, wanted);
  }

  void match_switches_by_name() {
    std::map<std::string, int> planned;
    const auto keys_of = [](const Fabric::Switch& one) {
      return std::array{one.guid != 0 ? '#' + std::to_string(one.guid) : "", lower(one.name)};
    };
    for (int node = blueprint_.nic_count(); node < blueprint_.node_count(); ++node)
      for (const std::string& key : keys_of(blueprint_.switch_at(node))) planned[key] = node;
    planned.erase("");
    for (int node = observed_.nic_count(); node < observed_.node_count(); ++node)
      for (const std::string& key : keys_of(observed_.switch_at(node)))
        if (planned.contains(key)) pair(node, planned[key]);
    for (int node = observed_.nic_count(); node < observed_.node_count(); ++node) {
      const auto chassis = planned.find(lower(chassis_of(observed_.switch_at(node).name)));
      if (matches_[node] >= 0 || chassis == planned.end()) continue;
      matches_[node] = chassis->second;
      is_taken_[chassis->second] = true;
    }
  }

  /// The pairs with the most neighbours in common go first.
  void match_switches_by_cables(int tier) {
    std::map<std::pair<int, int>, int> shared;
    for (int node = observed_.nic_count(); node < observed_.node_count(); ++node) {
      if (matches_[node] >= 0 || observed_.tier_of(node) != tier) continue;
      for (const auto& neighbour : observed_next_.all(node)) {
        if (matches_[neighbour.node] < 0) continue;
        for (const auto& candidate : planned_next_.switches(matches_[neighbour.node]))
          if (!is_taken_[candidate.node] && blueprint_.tier_of(candidate.node) == tier)
            ++shared[{node, candidate.node}];
      }
    }
    std::vector<std::pair<std::pair<int, int>, int>> ranked(shared.begin(), shared.end());
    std::ranges::stable_sort(ranked, std::greater{},
                             [](const auto& entry) { return entry.second; });
    for (const auto& entry : ranked) pair(entry.first.first, entry.first.second);
  }

  const Fabric& blueprint_;
  const Fabric& observed_;
  Adjacency planned_next_;
  Adjacency observed_next_;
  std::vector<std::pair<const Fabric::Host*, const Fabric::Host*>>
      hosts_;  ///< as seen, and as planned
  std::vector<int> matches_;
  std::vector<bool> is_taken_;
};

}  // namespace

std::string chassis_of(const std::string& chip) {
  const auto slot = chip.find('/');
  return slot == std::string::npos ? "" : chip.substr(0, slot);
}

std::vector<int> match_nodes(const Fabric& blueprint, const Fabric& observed) {
  return NodeMatcher(blueprint, observed).match();
}

}  // namespace crosstalk
