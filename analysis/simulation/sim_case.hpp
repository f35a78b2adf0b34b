#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/simulation/experiment.hpp"

namespace crosstalk {

/// One end of one message of an iteration, or a stretch of compute inside it.
struct Operation {
  bool is_send = false;
  int peer = 0;    ///< among the case's ranks
  Bytes size = 0;  ///< 0 for a signal
  int number = 0;  ///< among the messages between these two, in this direction
  std::uint32_t round = 0;
  std::vector<int> after;  ///< earlier operations that must have ended
  double compute_s = 0;    ///< above 0, it is no message

  [[nodiscard]] bool computes() const { return compute_s > 0; }
};

struct SimRank {
  int job = 0;  ///< in the case
  int nic = 0;
  int host = 0;
  Seed jitter;
  /// In an order in which one thread can wait for each one's forerunners, and then begin it. Two
  /// sends to one peer follow each other, as on a connection.
  std::vector<Operation> operations;
};

struct SimJob {
  const Job* job = nullptr;
  int first_rank = 0;
  int iterations = 0;
  double offset_s = 0;
};

/// One phase of one trial, with only the ranks that run in it.
struct SimCase {
  Phase phase;
  Seed seed;
  std::vector<SimJob> jobs;
  std::vector<SimRank> ranks;
  double horizon_s = 0;  ///< how long it is expected to take
  /// For each pair of ranks on different hosts that has a message.
  std::map<std::pair<int, int>, Path> paths;
  bool has_drawn_paths = false;  ///< some payload's path was not measured

  [[nodiscard]] double compute_s(const SimRank& rank, int iteration) const;
  [[nodiscard]] bool has_traffic_in_hosts() const;
  void check_flows_differ_by_nics(std::string_view simulator) const;
};

/// The slowest job gets one more than `iterations`, to warm up, and the others enough to last as
/// long.
SimCase make_case(const Experiment& experiment, const Phase& phase, const ArmForecast& expected,
                  int iterations);

/// Refuses a phase that is plainly too large, without making it.
void require_exportable(const Arm& arm, const Phase& phase, const ArmForecast& expected,
                        int iterations);

}  // namespace crosstalk
