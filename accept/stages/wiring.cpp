#include <set>

#include "accept/context.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

class WiringCheck {
 public:
  WiringCheck(AcceptContext& context, const Discovery& found)
      : context_(context), found_(found), blueprint_(*context.blueprint()), routes_(blueprint_) {}

  void check() {
    std::vector<Finding> findings;
    for (const auto& [link, cable] : found_.map.cables)
      if (!context_.links.is_planned(link)) check_cable(link, cable, findings);
    add_unless_widespread(context_.verdict, findings, static_cast<int>(found_.map.cables.size()),
                          "cables are not where the blueprint has them");
    const std::vector<int> missing = missing_links();
    const bool knows_names = std::ranges::all_of(found_.map.cables, [&](const auto& entry) {
      return context_.links.is_planned(entry.first) || misplaced_.contains(entry.first);
    });
    add_unless_widespread(context_.verdict, knows_names ? name_missing(missing) : count_missing(),
                          static_cast<int>(found_.map.cables.size() + missing.size()),
                          "links carry nothing");
    if (!knows_names)
      context_.verdict.untested.emplace_back(
          "which cable is which between switches, because some of their addresses have no name in "
          "DNS or in the blueprint");
  }

 private:
  [[nodiscard]] int node_of(const std::string& name) const {
    return found_.map.switches.at(name).planned;
  }

  void check_cable(int link, const TraceMap::Cable& cable, std::vector<Finding>& findings) {
    const int lower = cable.rank >= 0 ? context_.ends[cable.rank].nic : node_of(cable.lower);
    const int upper = node_of(cable.upper);
    if (lower < 0 || upper < 0) return;
    const auto neighbours = routes_.adjacency().switches(lower);
    if (std::ranges::count(neighbours, upper, &Adjacency::Neighbour::node) > 0) return;
    misplaced_.insert(link);
    if (cable.rank < 0) {
      findings.push_back({codes::miswired,
                          Severity::error,
                          {context_.links.name(link)},
                          fmt::format("{} is cabled to {}, and the blueprint has no such cable.",
                                      cable.lower, cable.upper),
                          "Move it to a link that carries nothing."});
      return;
    }
    miswired_ranks_.insert(cable.rank);
    std::vector<std::string> planned;
    for (const auto& neighbour : neighbours)
      planned.push_back(blueprint_.node_name(neighbour.node));
    findings.push_back({codes::miswired,
                        Severity::error,
                        {cable.lower},
                        fmt::format("{} is cabled to {}, and belongs on {}.", cable.lower,
                                    cable.upper, join(planned, " and ")),
                        "Move its cable."});
  }

  /// Those that no trace met, though so many should have that chance is ruled out.
  std::vector<int> missing_links() {
    constexpr double least_draws = 18;  // that a search for paths makes
    constexpr double sure_hits = 14;    // e^-14 is under one in a million
    for (const auto& [key, known] : found_.flows) {
      if (known.learnt != "traced" || miswired_ranks_.contains(key.source) ||
          miswired_ranks_.contains(key.destination))
        continue;
      const std::array sources{Routes::Source{context_.ends[key.source].nic, least_draws}};
      for (const Routes::Load& load : routes_.spread(sources, context_.ends[key.destination].nic))
        hits_[load.direction / 2] += load.amount;
    }
    std::erase_if(
        hits_, [&](const std::pair<const int, double>& entry) { return entry.second < sure_hits; });
    std::vector<int> missing;
    for (const auto& entry : hits_)
      if (!found_.map.cables.contains(entry.first)) missing.push_back(entry.first);
    return missing;
  }

  /// Where no trace met a switch at all, one dead link of it may hide the others.
  [[nodiscard]] std::vector<Finding> name_missing(const std::vector<int>& missing) const {
    std::map<int, std::vector<std::string>> groups;
    for (const int link : missing) {
      const int upper = blueprint_.links[link].upper;
      groups[found_.map.switches.contains(blueprint_.node_name(upper)) ? link : -1 - upper]
          .push_back(blueprint_.link_name(link));
    }
    std::vector<Finding> findings;
    findings.reserve(groups.size());
    for (const auto& [key, names] : groups)
      findings.push_back(
          {codes::link_down, Severity::error, names,
           names.size() == 1
               ? fmt::format("{} carries none of the flows that should cross it.", names.front())
               : fmt::format("No flow crosses {}, so it is down or one of these is: {}.",
                             blueprint_.node_name(-1 - key), some_of(names)),
           "See whether the link is up, and has its routes."});
    return findings;
  }

  [[nodiscard]] std::vector<Finding> count_missing() const {
    std::map<std::string, int> lacking;
    for (const auto& entry : hits_)
      if (const int lower = blueprint_.links[entry.first].lower; blueprint_.tier_of(lower) == 1)
        ++lacking[blueprint_.node_name(lower)];
    for (const auto& [link, cable] : found_.map.cables)
      if (lacking.contains(cable.lower)) --lacking[cable.lower];
    std::vector<Finding> findings;
    for (const auto& [leaf, count] : lacking)
      if (count > 0 && found_.map.tells_ports_apart && found_.map.switches.contains(leaf))
        findings.push_back({codes::link_down,
                            Severity::error,
                            {leaf + "-*"},
                            fmt::format("Flows leave {} by {} fewer than the blueprint has.", leaf,
                                        counted(count, "uplink")),
                            "See which of them are down, or lack their routes."});
    return findings;
  }

  AcceptContext& context_;
  const Discovery& found_;
  const Fabric& blueprint_;
  Routes routes_;
  std::set<int> misplaced_;
  std::set<int> miswired_ranks_;
  std::map<int, double> hits_;  ///< by link: the traces that should have met it
};

}  // namespace

void check_wiring(AcceptContext& context, const Discovery& found) {
  if (found.map.cables.empty())
    context.verdict.untested.emplace_back(
        "the wiring, because no path could be traced; `fabric --diff` compares a discovered file "
        "with the blueprint");
  else if (context.blueprint() != nullptr)
    WiringCheck(context, found).check();
  else
    context.verdict.inferred = traced_fabric(found.map, context.ends, context.ranks);
}

}  // namespace crosstalk
