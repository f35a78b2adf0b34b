#pragma once

#include <map>
#include <vector>

#include "plan/hash_draws.hpp"

namespace crosstalk {

/// Gives an arm's flows paths in the fabric, as ECMP and its jobs' policies might in a trial.
class FlowDraws {
 public:
  /// The arm and the cluster, which has a fabric, must outlive it.
  FlowDraws(const Arm& arm, const Cluster& cluster, std::vector<Flow> flows);

  void draw(Seed seed);
  [[nodiscard]] const std::map<FlowKey, Path>& paths() const { return paths_; }
  /// What some traffic of one of the arm's jobs puts on each link with those paths.
  LinkLoads map(const Job& job, const PlacedDemand& traffic);

 private:
  const Arm& arm_;
  const Cluster& cluster_;
  HashDraws hashes_;
  LoadSum sum_;
  LinkTable links_;
  std::vector<Flow> flows_;
  std::map<FlowKey, Path> paths_;
};

}  // namespace crosstalk
