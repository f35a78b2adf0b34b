#pragma once

#include <map>
#include <optional>

#include "probing/path_finder.hpp"
#include "record/detail_rows.hpp"
#include "record/phase_rows.hpp"

namespace crosstalk {

enum class SteeringCheck { held, failed, unchecked };
/// As in the record's /phases/steering.
std::string_view name_of(SteeringCheck check);

/// Where one arm's flows go in one trial.
struct TrialRouting {
  struct FlowPath {
    PathSource source = PathSource::unknown;
    PathRow row;  ///< without its phase, job, flow, bytes and source
  };

  Seed entropy;
  EntropyIndices entropy_indices;
  std::map<FlowKey, FlowPath> paths;
  std::optional<SteeringCheck> check;  ///< absent where no job steers
  std::optional<std::string> note;
  std::optional<int> colliding_flows;  ///< of those that were steered apart
  std::optional<int> untraced_flows;   ///< absent where none was to be traced

  /// Nothing for a flow that has no payload or stays in its host.
  [[nodiscard]] std::optional<PathRow> row_of(const FlowRow& flow,
                                              const TransportOptions& options) const;
};

/// Refuses an arm that would steer more flows than can be.
void require_steerable(const Arm& arm, const Cluster& cluster);

/// Learns the paths of an arm's flows, and chooses them where a job's policy says so. If it
/// `checks`, it also measures whether the choice changes their rates as it should.
TrialRouting route_trial(const Arm& arm, const ClusterView& cluster, Prober& prober,
                         LinkTable& links, bool checks);

}  // namespace crosstalk
