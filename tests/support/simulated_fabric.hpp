#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lab/faults.hpp"
#include "probing/prober.hpp"
#include "topology/fabric_routes.hpp"

namespace crosstalk {

struct SimulationOptions {
  struct Spells {
    double chance;  ///< that a round falls in one
    double share;   ///< of the link's rate that is then left
  };

  /// As `lab --fault` takes them. A link that is down is so throughout, and is routed around.
  std::vector<std::string> faults;
  std::set<std::string> black_holes;  ///< links that stay in the routes and pass nothing
  /// Of the links that are down, those whose bond shows them as up, as when LACP has left them out.
  std::set<std::string> idle_members;
  bool bonds_hash_ports = true;  ///< otherwise all of a bond's flows leave by its first cable
  bool answers_traces = true;
  std::map<std::string, Spells> intermittent;  ///< by link
  /// For each that is lost: those in flight under go-back-N, and 1 under selective repeat.
  double packets_sent_again = 100;
  std::set<int> receivers_without_pfc;  ///< ranks, whose switch ports drop what they cannot queue
  bool routes_adaptively = false;       ///< whatever the fabric file says; probes are still hashed
  std::optional<double> streams_at_full_speed;  ///< where all ranks share one machine's cores
  double stall_chance = 0;                      ///< that a stream loses half its time for no reason
  double answers_per_second = 1000;             ///< of one switch to probes
  double noise = 0.02;                          ///< the most that a reading is worse by
  Seed seed;
};

/// Max-min fair rates of flows over the directions of links, which have these `capacities` by
/// index.
std::vector<double> share_max_min(const std::vector<Path>& flows, std::vector<double> capacities);

/// A fabric of any size, with a rank on each NIC. Switches hash each flow onto one shortest path,
/// follow their tables, or balance it over all their uplinks, as the fabric's `forwarding` says.
class SimulatedFabric final : public Prober {
 public:
  /// Of a link's rate, as RoCE v2 with 4 KiB packets has it.
  static constexpr double payload_share = 0.98;

  SimulatedFabric(const Fabric& planned, SimulationOptions options);

  std::vector<Reading<Duration>> ping_with(const std::vector<RankPair>& pairs,
                                           const EntropyIndices& entropy_indices,
                                           Bytes size) override;
  StreamRound watch_streams(const std::vector<RankPair>& pairs,
                            const EntropyIndices& entropy_indices, StreamTiming timing) override;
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

  // By rank, as its NIC counts them:
  std::vector<double> packets_sent;
  std::vector<std::int64_t> naks;

  std::function<void(const EntropyIndices&)> on_streams;  ///< told of each round of them

  int rounds = 0;
  std::int64_t probes = 0;  ///< pings, streams, and packets that expire
  Duration elapsed{0};

 private:
  Path hashed_path(FlowKey key, int entropy_index);
  Path data_path(FlowKey key, int entropy_index);
  [[nodiscard]] std::optional<std::string> obstacle_on(const Path& path, Bytes size) const;
  [[nodiscard]] double loss_on(const Path& path) const;
  [[nodiscard]] std::vector<double> capacities() const;
  void pool_links();
  double draw() { return options_.seed.with(0).with(++random_draws_).fraction(); }
  TracedRoute trace_one(FlowKey key, int entropy_index);
  double noise() { return options_.noise * draw(); }

  SimulationOptions options_;
  std::vector<Fabric::Link> stated_links_;
  FaultyFabric faults_;
  std::vector<int> planned_links_;  ///< the number that each link that is up has in `faults_`
  Fabric live_;
  Routes routes_{live_};
  // By link of `live_`:
  std::vector<bool> is_black_hole_;
  std::map<int, SimulationOptions::Spells> spells_;
  std::vector<int> pools_;  ///< the first of the links that share their load with it

  std::vector<std::string> addresses_;  ///< by direction
  std::vector<int> answers_;            ///< by node, in one round of traces
  std::vector<double> carried_;         ///< bytes, by the index of a direction in `faults_`
  std::uint64_t random_draws_ = 0;
};

}  // namespace crosstalk
