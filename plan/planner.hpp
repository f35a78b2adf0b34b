#pragma once

#include <string>
#include <vector>

#include "plan/cluster.hpp"
#include "plan/inputs.hpp"
#include "plan/plan.hpp"

namespace crosstalk {

/// A scenario as the command line gives it.
struct ScenarioRequest {
  std::string scenario;                ///< a file, a shipped scenario's name, or empty
  std::vector<std::string> jobs;       ///< each "PATTERN,KEY=VALUE,..."
  std::vector<std::string> compares;   ///< each "KEY=VALUE,VALUE,..."
  std::vector<std::string> sets;       ///< each "KEY=VALUE"
  std::optional<Duration> soak;        ///< in place of `trials`: as many as fill this time
  bool forwards_where_needed = false;  ///< `routing` is `auto` unless it is set

  void serialize(auto& archive) {
    archive(scenario, jobs, compares, sets, soak, forwards_where_needed);
  }
};

/// Those of `known` that a job of any arm asks for, by its `transport` or as its pattern's library.
/// `auto` asks for none, so this needs no launch. Refuses what `make_plan` could not read either.
std::vector<TransportTraits> requested_transports(const ScenarioRequest& request,
                                                  const std::vector<TransportTraits>& known);

/// The same request, cluster and inputs give the same plan on every rank.
Plan make_plan(const ScenarioRequest& request, const Cluster& cluster, Inputs& inputs);

}  // namespace crosstalk
