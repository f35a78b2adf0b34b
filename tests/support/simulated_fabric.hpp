#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lab/faults.hpp"
#include "probing/prober.hpp"
#include "topology/fabric_routes.hpp"

namespace crosstalk {

struct SimulationOptions {
  /// As `lab --fault` takes them. A link that is down is so throughout, and is routed around; a
  /// lossy one, or one with a small MTU, passes pings and traces but no stream.
  std::vector<std::string> faults;
  std::set<std::string> black_holes;  ///< links that stay in the routes and pass nothing
  /// Of the links that are down, those whose bond shows them as up, as when LACP has left them out.
  std::set<std::string> idle_members;
  bool bonds_hash_ports = true;  ///< otherwise all of a bond's flows leave by its first cable
  bool answers_traces = true;
  double noise = 0.02;  ///< the most that a reading is worse by
  Seed seed;
};

/// Max-min fair rates of flows over the directions of links, which have these `capacities` by
/// index.
std::vector<double> share_max_min(const std::vector<Path>& flows, std::vector<double> capacities);

/// A fabric of any size, with a rank on each NIC. Switches hash each flow onto one shortest path,
/// follow their tables, or spread it over all paths, as the fabric's `forwarding` says.
class SimulatedFabric final : public Prober {
 public:
  /// Of a link's rate, as RoCE v2 with 4 KiB packets has it.
  static constexpr double payload_share = 0.98;

  SimulatedFabric(const Fabric& planned, SimulationOptions options);

  std::vector<Reading<Duration>> ping(const std::vector<RankPair>& pairs) override;
  std::vector<Reading<Rate>> stream(const std::vector<RankPair>& pairs,
                                    const EntropyIndices& entropy_indices,
                                    StreamTiming timing) override;
  std::vector<Trace> trace(const std::vector<PathSearch>& searches) override;
  /// A NIC that has several cables is a bond of eth0, eth1...
  std::vector<std::vector<BondMember>> read_bonds() override;
  [[nodiscard]] Seed entropy() const override { return options_.seed; }

  [[nodiscard]] const FaultyFabric& faults() const { return faults_; }
  [[nodiscard]] bool has_link(int rank) const { return !routes_.adjacency().all(rank).empty(); }
  /// The names of the links that a flow's traffic crosses. It counts as no probe.
  std::vector<std::string> links_of(FlowKey key, int entropy_index);

  /// By rank: the share of its NIC's rate that its memory can feed or take.
  std::map<int, double> memory_limits;

  int rounds = 0;
  std::int64_t probes = 0;  ///< pings, streams, and packets that expire
  Duration elapsed{0};

 private:
  Path hashed_path(FlowKey key, int entropy_index);
  Path data_path(FlowKey key, int entropy_index);
  std::vector<Path> stream_paths(RankPair pair, int entropy_index);
  [[nodiscard]] std::optional<std::string> obstacle_on(const Path& path, bool is_stream) const;
  [[nodiscard]] std::vector<double> capacities() const;
  TracedRoute trace_one(FlowKey key, int entropy_index);
  double noise();

  SimulationOptions options_;
  std::vector<Fabric::Link> stated_links_;
  FaultyFabric faults_;
  std::vector<int> planned_links_;  ///< the number that each link that is up has in `faults_`
  Fabric live_;
  Routes routes_{live_};
  std::vector<bool> is_black_hole_;
  std::vector<double> carried_;  ///< bytes, by the index of a direction in `faults_`
  std::uint64_t random_draws_ = 0;
};

}  // namespace crosstalk
