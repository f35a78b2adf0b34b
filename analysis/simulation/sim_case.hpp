#pragma once

#include <map>
#include <set>
#include <vector>

#include "analysis/simulation/experiment.hpp"
#include "plan/flow_draws.hpp"

namespace crosstalk {

struct SimRank {
  int job = 0;  ///< in the case
  int nic = 0;
  int host = 0;
  Seed jitter;
};

struct SimJob {
  const Job* job = nullptr;
  const ExpectedTimes* expected = nullptr;
  int iterations = 0;
  double period_s = 0;
  int first_rank = 0;
  double offset_s = 0;
  int traffic_class = 0;  ///< its place among the case's classes, the highest first
  std::set<int> meets;    ///< the other jobs that may be on one of its links

  /// How many connections share each message between two hosts.
  [[nodiscard]] int lanes() const { return job->transport.flows * job->transport.qps; }
};

/// Payload from one of the case's ranks to another, on one of their connections.
struct Connection {
  int from = 0;
  int to = 0;
  Bytes bytes = 0;          ///< in an iteration
  Path path;                ///< empty inside a host; any one where routing is adaptive
  bool has_choice = false;  ///< the fabric has other paths that are as short
};

/// One phase of one trial, with only the ranks that run in it.
struct SimCase {
  Phase phase;
  Seed seed;
  std::vector<SimJob> jobs;
  std::vector<SimRank> ranks;
  std::vector<Connection> connections;  ///< by their ends
  double horizon_s = 0;                 ///< how long it is expected to take
  // Of the paths that were one of several:
  bool has_drawn_paths = false;   ///< some were not measured
  bool has_chosen_paths = false;  ///< some were measured, steered or routed by a table

  [[nodiscard]] const SimJob& job_of(int rank) const { return jobs[ranks[rank].job]; }
  /// When a simulator is to give up on flows that never end.
  [[nodiscard]] double time_limit_s() const { return 100 * horizon_s; }
  [[nodiscard]] std::span<const Connection> between(int from, int to) const;
  /// What a rank does before an iteration's transfer, with its job's start offset before the first.
  [[nodiscard]] double pause_s(int rank, int iteration) const;
  [[nodiscard]] bool has_traffic_in_hosts() const;
  [[nodiscard]] bool has_shared_nics() const;
};

/// Makes an experiment's cases, one at a time. It and the forecast must outlive this.
class CaseMaker {
 public:
  /// The slowest job gets one more than `iterations`, to warm up, and the others enough to last as
  /// long.
  CaseMaker(const Experiment& experiment, const Forecast& expected, int iterations);

  /// A phase's jobs with their iterations, which takes no time at any size.
  [[nodiscard]] std::vector<SimJob> jobs_of(int phase) const;
  SimCase make(int phase);

 private:
  void add_paths(SimCase& made, const std::vector<int>& launch_ranks);
  const std::map<FlowKey, Path>& drawn_paths(const Phase& phase);

  const Experiment& experiment_;
  const Forecast& expected_;
  int iterations_;
  const Fabric& fabric_;
  Fabric without_tables_;
  Routes shortest_;
  LinkTable links_;
  std::map<int, FlowDraws> draws_;  ///< by arm
  std::map<int, int> drawn_trials_;
};

}  // namespace crosstalk
