#include <numeric>

#include "placement/path_choice.hpp"
#include "support/helpers.hpp"
#include "topology/fabric_diff.hpp"
#include "topology/fabric_routes.hpp"
#include "topology/generators/generators.hpp"
#include "topology/tracing/trace_map.hpp"

namespace crosstalk {
namespace {

using Aim = PathOptions::Aim;

std::vector<PathOptions> options_for(const Fabric& fabric, const std::vector<int>& targets,
                                     Aim aim) {
  Routes routes(fabric);
  std::vector<PathOptions> flows;
  for (int nic = 0; nic < std::ssize(targets); ++nic) {
    PathOptions& flow = flows.emplace_back(PathOptions{.aim = aim});
    for (const auto& path : routes.paths(nic, targets[nic], 512)) {
      auto& candidate = flow.candidates.emplace_back();
      for (const LinkDirection direction : path) candidate.push_back({direction, 1});
    }
  }
  return flows;
}

double fullest(const std::vector<PathOptions>& flows, const std::vector<int>& chosen) {
  std::map<LinkDirection, double> loads;
  double most = 0;
  for (std::size_t flow = 0; flow < flows.size(); ++flow)
    if (!flows[flow].candidates.empty())
      for (const auto& load : flows[flow].candidates[chosen[flow]])
        most = std::max(most, loads[load.direction] += load.share);
  return most;
}

TEST(PathChoice, AnyPermutationOfAFullFatTreeGetsALinkForEachFlow) {
  for (const char* shape : {"fat-tree:hosts=64,leaves=8,spines=8", "fat-tree:hosts=16,radix=4",
                            "fat-tree:hosts=54,radix=6"})
    for (int trial = 0; trial < 10; ++trial) {
      const Fabric fabric = generate_fabric(shape);
      std::vector<int> targets(fabric.nic_count());
      std::iota(targets.begin(), targets.end(), 0);
      shuffle(targets, Seed(trial));
      const auto flows = options_for(fabric, targets, Aim::apart);
      EXPECT_EQ(fullest(flows, choose_paths(flows, Seed(trial))), 1)
          << shape << ", trial " << trial;
    }
}

TEST(PathChoice, UnevenFlowsGetTheLeastMaximumOfAnExhaustiveSearch) {
  const Fabric fabric = generate_fabric("fat-tree:hosts=8,leaves=2,spines=2");
  for (int trial = 0; trial < 20; ++trial) {
    auto flows = options_for(fabric, {4, 5, 6, 7, 0, 1, 2, 3}, Aim::apart);
    for (std::size_t flow = 0; flow < flows.size(); ++flow)
      for (auto& candidate : flows[flow].candidates)
        for (auto& load : candidate)
          load.share = static_cast<double>(1 + Seed(trial).with(flow).below(8));
    double least = 1e9;
    for (unsigned bits = 0; bits < 256; ++bits) {
      std::vector<int> chosen(8);
      for (int flow = 0; flow < 8; ++flow) chosen[flow] = static_cast<int>(bits >> flow & 1U);
      least = std::min(least, fullest(flows, chosen));
    }
    EXPECT_EQ(fullest(flows, choose_paths(flows, Seed(trial))), least) << trial;
  }
}

TEST(PathChoice, CollidingFlowsAllMeetAndAGroupSpreads) {
  const Fabric fabric = generate_fabric("fat-tree:hosts=8,leaves=2,spines=4");
  const auto flows = options_for(fabric, {4, 5, 6, 7}, Aim::together);
  EXPECT_EQ(fullest(flows, choose_paths(flows, Seed())), 4);
  std::vector<PathOptions> group(4, {flows[0].candidates, Aim::apart, 1});
  EXPECT_THAT(choose_paths(group, Seed()), testing::UnorderedElementsAre(0, 1, 2, 3));
}

/// Every path between NICs, as switches with numbered /31 cables, or with one address, would
/// answer.
class Traces {
 public:
  enum class Naming { by_port, by_port_in_dns, by_switch };

  Traces(const Fabric& real, Naming naming) {
    Routes routes(real);
    for (int from = 0; from < real.nic_count(); ++from) {
      ends.push_back({real.hosts[from].name, real.node_name(from), from});
      for (int to = 0; to < real.nic_count(); ++to)
        for (const Path& path : routes.paths(from, to, 64)) add(real, naming, {from, to}, path);
    }
  }

  std::vector<Trace> all;
  std::vector<Path> paths;
  std::vector<TraceEnd> ends;

 private:
  void add(const Fabric& real, Naming naming, Trace trace, const Path& path) {
    trace.is_whole = true;
    for (const LinkDirection direction : std::span(path).first(path.size() - 1)) {
      const int node = real.receiver_on(direction);
      trace.hops.push_back(
          {fmt::format("10.0.0.{}", naming == Naming::by_switch ? node : direction.index()),
           naming == Naming::by_port_in_dns
               ? fmt::format("swp1.{}.example.org", real.node_name(node))
               : ""});
    }
    all.push_back(std::move(trace));
    paths.push_back(path);
  }
};

TEST(TraceMap, NamedSwitchesGiveTheFabricFilesOwnLinks) {
  const Fabric fabric = generate_fabric("fat-tree:hosts=16,radix=4");
  const Traces traces(fabric, Traces::Naming::by_port_in_dns);
  LinkTable links(&fabric);
  EXPECT_EQ(map_traces(traces.all, traces.ends, &fabric, links).paths, traces.paths);
}

TEST(TraceMap, BareAddressesGiveAFabricOfTheSameShape) {
  const Fabric fabric = generate_fabric("fat-tree:hosts=8,leaves=2,spines=3");
  for (const auto naming : {Traces::Naming::by_port, Traces::Naming::by_switch}) {
    const Traces traces(fabric, naming);
    LinkTable links(nullptr);
    const TraceMap map = map_traces(traces.all, traces.ends, nullptr, links);
    const Fabric traced = traced_fabric(map, traces.ends, std::array{0, 1, 2, 3, 4, 5, 6, 7});
    EXPECT_EQ(traced.switches.size(), 5);
    EXPECT_EQ(traced.links.size(), fabric.links.size());
    EXPECT_THAT(diff_fabrics(fabric, traced), testing::IsEmpty());
  }
}

TEST(TraceMap, WithoutNamesAMovedHostIsOutvotedByItsLeaf) {
  const Fabric blueprint = generate_fabric("fat-tree:hosts=8,leaves=2,spines=2");
  Fabric real = blueprint;
  std::swap(real.links[1].lower, real.links[5].lower);
  const Traces traces(real, Traces::Naming::by_port);
  LinkTable links(&blueprint);
  map_traces(traces.all, traces.ends, &blueprint, links);
  EXPECT_TRUE(links.has("h1-leaf1") && links.has("h5-leaf0"));
  EXPECT_FALSE(links.has("h0-leaf1"));
}

TEST(Tables, PathBitsPickAnotherEntry) {
  Fabric fabric = generate_fabric("fat-tree:hosts=2,leaves=2,spines=2,forwarding=static");
  fabric.routes_by_destination = false;
  fabric.nics[1].lid = 4;
  fabric.ports = {{"1", "1"}, {"1", "1"}, {"2", "1"}, {"3", "1"}, {"2", "2"}, {"3", "2"}};
  for (Fabric::Switch& one : fabric.switches) one.port_by_lid = {0, 0, 0, 0, 2, 2};
  fabric.switches[0].port_by_lid[5] = 3;
  fabric.switches[1].port_by_lid = {0, 0, 0, 0, 1, 1};
  Routes routes(fabric);
  for (const int bits : {0, 1})
    EXPECT_EQ(fabric.link_name(routes.path_by_lid(0, 1, bits).at(1).link()),
              fmt::format("leaf0-spine{}", bits));
}

}  // namespace
}  // namespace crosstalk
