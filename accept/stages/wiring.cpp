#include <algorithm>
#include <cmath>

#include "accept/search/widespread.hpp"
#include "accept/stages/stages.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

struct HashedFlows {
  RankPair pair;
  int count = 1;
};

/// How many of the flows each direction should get, by its index.
std::vector<double> expected_hits(const AcceptContext& context,
                                  const std::vector<HashedFlows>& all) {
  const Fabric& fabric = *context.blueprint();
  const bool is_exact = fabric.has_exact_routes();
  Routes routes(fabric);
  std::vector<double> hits(2 * fabric.links.size());
  // All that go to one leaf are spread at once, which is what keeps a large fabric quick.
  std::map<int, std::vector<Routes::Source>> inflows;
  for (const auto& [pair, count] : all) {
    int to = context.ends[pair.destination].nic;
    if (const auto cables = routes.adjacency().all(to);
        !is_exact && cables.size() == 1 && !fabric.is_nic(cables.front().node)) {
      to = cables.front().node;
      hits[direction_from(fabric, cables.front().link, to).index()] += count;
    }
    inflows[to].push_back({context.ends[pair.source].nic, static_cast<double>(count)});
  }
  for (const auto& [to, sources] : inflows)
    for (const Routes::Load& load : routes.spread(sources, to))
      hits[load.direction.index()] += load.amount;
  return hits;
}

/// Switches answer probes from a slow CPU. In a large fabric many pairs share each link, so each
/// needs fewer tries before chance can no longer have hidden one.
int entropy_indices_to_try(const AcceptContext& context, const NicReach& reach) {
  constexpr int most = 64;
  constexpr double cheap_traces = 1 << 16;
  constexpr double hits_wanted = 24;  // on the least likely direction of any link
  std::vector<HashedFlows> searched;
  for (const RankPair& pair : reach.pairs)
    if (!reach.added_pairs.contains(pair)) searched.push_back({pair});
  const double cheap = cheap_traces / static_cast<double>(searched.size());
  if (context.blueprint() == nullptr || cheap >= most) return most;
  std::vector<double> hits = expected_hits(context, searched);
  std::erase(hits, 0);
  if (hits.empty()) return most;
  return static_cast<int>(
      std::ceil(std::clamp<double>(hits_wanted / std::ranges::min(hits), cheap, most)));
}

class WiringCheck {
 public:
  WiringCheck(const AcceptContext& context, const FoundPaths& paths, StageResult& result)
      : context_(context),
        paths_(paths),
        map_(paths.found.map),
        blueprint_(*context.blueprint()),
        adjacency_(blueprint_),
        result_(result) {}

  void check(const std::vector<PathQuery>& queries) {
    std::vector<Finding> findings;
    for (const auto& [link, cable] : map_.cables)
      if (!paths_.links.is_planned(link)) check_cable(link, cable, findings);
    add_unless_widespread(result_.findings, findings, static_cast<int>(map_.cables.size()),
                          "cables differ from the fabric file");
    const std::vector<int> missing = missing_links(queries);
    const bool knows_names = std::ranges::all_of(map_.cables, [&](const auto& entry) {
      return paths_.links.is_planned(entry.first) || misplaced_.contains(entry.first) ||
             bundled_.contains(entry.first);
    });
    add_unless_widespread(result_.findings, knows_names ? name_missing(missing) : count_missing(),
                          static_cast<int>(map_.cables.size() + missing.size()),
                          "links carry no traffic");
    if (!knows_names)
      result_.leave_untested(
          "which cable is which between switches, because some of their addresses have no name in "
          "DNS or in the fabric file");
  }

 private:
  [[nodiscard]] int node_of(const std::string& name) const {
    return map_.switches.at(name).planned;
  }

  void check_cable(int link, const TraceMap::Cable& cable, std::vector<Finding>& findings) {
    const int lower = cable.rank >= 0 ? context_.ends[cable.rank].nic : node_of(cable.lower);
    const int upper = node_of(cable.upper);
    if (lower < 0 || upper < 0) return;
    const auto neighbours = adjacency_.switches(lower);
    if (std::ranges::count(neighbours, upper, &Adjacency::Neighbour::node) > 0) {
      if (cable.rank < 0) return;
      bundled_.insert(link);
      for (const auto& neighbour : neighbours)
        if (neighbour.node == upper) bundled_.insert(neighbour.link);
      return;
    }
    misplaced_.insert(link);
    if (cable.rank < 0) {
      findings.push_back(
          {codes::miswired,
           Severity::error,
           {paths_.subject(context_, link)},
           fmt::format("{} is cabled to {}, and the fabric file has no such cable.", cable.lower,
                       cable.upper),
           "Compare both switches' LLDP neighbours with the fabric file, and move the cable."});
      return;
    }
    miswired_ranks_.insert(cable.rank);
    std::vector<std::string> planned;
    for (const auto& neighbour : neighbours)
      planned.push_back(blueprint_.node_name(neighbour.node));
    findings.push_back(
        {codes::miswired,
         Severity::error,
         {context_.nic(cable.rank)},
         fmt::format("{}: cabled to {}, and belongs on {}.", context_.describe_port(cable.rank),
                     cable.upper, join(planned, " and ")),
         "Move the cable."});
  }

  /// Those that no trace crossed, though so many should have that chance is ruled out.
  std::vector<int> missing_links(const std::vector<PathQuery>& queries) {
    constexpr int least_tries = 18;   // that a search makes before it stops by itself
    constexpr double sure_hits = 14;  // e^-14 is under one in a million
    std::vector<HashedFlows> traced;
    for (const PathQuery& query : queries) {
      const FlowKey key = query.search.key;
      if (paths_.found.flows.at(key).source != PathSource::traced ||
          miswired_ranks_.contains(key.source) || miswired_ranks_.contains(key.destination))
        continue;
      traced.push_back({{key.source, key.destination},
                        std::min(query.search.most_entropy_indices, least_tries)});
    }
    const std::vector<double> hits = expected_hits(context_, traced);
    std::vector<int> missing;
    for (int link = 0; link < std::ssize(blueprint_.links); ++link) {
      if (hits[LinkDirection::up(link).index()] + hits[LinkDirection::down(link).index()] <
          sure_hits)
        continue;
      expected_links_.push_back(link);
      if (!map_.cables.contains(link) && !bundled_.contains(link)) missing.push_back(link);
    }
    return missing;
  }

  [[nodiscard]] bool was_crossed(int node) const {
    return blueprint_.is_nic(node) || map_.switches.contains(blueprint_.node_name(node));
  }

  /// A switch that no trace crossed from any of three neighbours. Its links leave `missing`. From
  /// two, one dead link would hide the other.
  std::vector<Finding> take_dead_switches(std::vector<int>& missing) const {
    constexpr std::size_t least_neighbours = 3;
    std::map<int, std::set<int>> neighbours;
    for (const int link : missing) {
      const Fabric::Link& cable = blueprint_.links[link];
      for (const int node : {cable.lower, cable.upper})
        if (!was_crossed(node) && was_crossed(cable.other_end(node)))
          neighbours[node].insert(cable.other_end(node));
    }
    std::vector<Finding> findings;
    for (const auto& [node, others] : neighbours) {
      if (others.size() < least_neighbours) continue;
      const auto count = std::erase_if(missing, [&, dead = node](int link) {
        return blueprint_.links[link].lower == dead || blueprint_.links[link].upper == dead;
      });
      const std::string name = blueprint_.node_name(node);
      findings.push_back(
          {codes::switch_down,
           Severity::error,
           {Subject::of_switch(name)},
           fmt::format("{} is down: no traced flow crosses any of its {} links.", name, count),
           "Check the switch's power, and its routing sessions."});
    }
    return findings;
  }

  /// Where no trace crossed a switch at all, one dead link of it may hide the others.
  [[nodiscard]] std::vector<Finding> name_missing(std::vector<int> missing) const {
    std::vector<Finding> findings = take_dead_switches(missing);
    std::map<int, std::vector<int>> groups;
    for (const int link : missing) {
      const int upper = blueprint_.links[link].upper;
      groups[was_crossed(upper) ? link : -1 - upper].push_back(link);
    }
    for (const auto& [key, links] : groups) {
      Finding& finding = findings.emplace_back(Finding{codes::link_down, Severity::error});
      for (const int link : links) finding.subjects.push_back(paths_.subject(context_, link));
      finding.summary =
          links.size() == 1
              ? fmt::format("{}: no traced flow crosses it, though ECMP should send many.",
                            paths_.describe(context_, links.front()))
              : fmt::format("No traced flow crosses {}, so it is down or one of these is: {}.",
                            blueprint_.node_name(-1 - key), some_of(finding.subjects));
      finding.advice = "Check the link state and the routes at both ends.";
    }
    return findings;
  }

  [[nodiscard]] std::vector<Finding> count_missing() const {
    std::map<std::string, int> planned;
    for (const int link : expected_links_)
      if (const int lower = blueprint_.links[link].lower; blueprint_.tier_of(lower) == 1)
        ++planned[blueprint_.node_name(lower)];
    std::map<std::string, int> traced;
    for (const auto& [link, cable] : map_.cables) ++traced[cable.lower];
    std::vector<Finding> findings;
    for (const auto& [leaf, count] : planned)
      if (count > traced[leaf] && map_.tells_ports_apart && map_.switches.contains(leaf))
        findings.push_back({codes::link_down,
                            Severity::error,
                            {Subject::of_link(leaf + "-*")},
                            fmt::format("{}: flows leave by {}, and the fabric file has {}.", leaf,
                                        counted(traced[leaf], "uplink"), count),
                            "Check the link state and the routes of its uplinks."});
    return findings;
  }

  const AcceptContext& context_;
  const FoundPaths& paths_;
  const TraceMap& map_;
  const Fabric& blueprint_;
  Adjacency adjacency_;
  StageResult& result_;
  std::set<int> misplaced_;
  /// A bond's cables to one switch, and the one link that traces see in their place.
  std::set<int> bundled_;
  std::set<int> miswired_ranks_;
  std::vector<int> expected_links_;  ///< that some trace must have crossed
};

StageResult find_paths(const StageInput& input, bool may_trace) {
  const AcceptContext& context = input.context;
  const NicReach& reach = *input.earlier.reach;
  StageResult result;
  if (!input.has_time_for("the wiring and the links", result)) return result;
  if (reach.pairs.empty()) {
    result.leave_untested(
        "the fabric, because no two healthy NICs of different hosts were reached");
    return result;
  }
  const int tries = entropy_indices_to_try(context, reach);
  std::vector<PathQuery> queries;
  queries.reserve(reach.pairs.size());
  for (const RankPair& pair : reach.pairs)
    queries.push_back(
        {{{pair.source, pair.destination, 0}, reach.added_pairs.contains(pair) ? 1 : tries},
         &context.settings.transport()});
  FoundPaths& paths = result.paths.emplace(FoundPaths{LinkTable(context.blueprint())});
  PathFinder(input.prober.fabric(), context.cluster, context.ends, paths.links,
             may_trace && context.settings.sample.traces)
      .find(queries, paths.found);

  result.has_tested = !paths.found.map.cables.empty();
  if (!may_trace) return result;
  if (!result.has_tested)
    result.leave_untested(
        "the wiring, because no path could be traced; `fabric --diff` compares a discovered "
        "topology with the fabric file");
  else if (context.blueprint() != nullptr)
    WiringCheck(context, paths, result).check(queries);
  else
    paths.inferred = traced_fabric(paths.found.map, context.ends, reach.ranks);
  return result;
}

}  // namespace

/// Traces the paths of the pairs that reach each other, and compares them with the fabric file.
StageResult check_wiring(const StageInput& input) { return find_paths(input, true); }

/// Knows only the paths that the fabric file gives.
StageResult assume_wiring(const StageInput& input) { return find_paths(input, false); }

}  // namespace crosstalk
