#pragma once

#include <functional>

#include "probing/trial_routing.hpp"

// What probe streams tell of steering: whether it holds, and paths that no trace shows.
namespace crosstalk {

struct SteeringOutcome {
  SteeringCheck check = SteeringCheck::unchecked;
  std::string note;
};

/// Where the terms tie the two directions of a flow, gives each its reverse's index.
EntropyIndices with_directions_tied(EntropyIndices entropy_indices, const PathTerms& terms);

/// The indices that send each of `flows` along its `chosen` path.
using EntropyOfChoice =
    std::function<EntropyIndices(const std::vector<Flow>& flows, const std::vector<int>& chosen)>;

/// Flows sent apart must be faster than flows sent together. This needs no link's rate.
SteeringOutcome check_by_streams(std::vector<Flow> flows, const PathTerms& terms, Prober& prober,
                                 const EntropyOfChoice& entropy_of);

struct StreamSearch {
  SteeringOutcome outcome;
  EntropyIndices entropy_indices;
  std::optional<int> colliding_flows;  ///< of those that were steered apart
};

/// Steers flows by their rates alone. Some must be steered. `ends` are the cluster's.
StreamSearch search_by_streams(const std::vector<Flow>& flows, const PathTerms& terms,
                               const std::vector<TraceEnd>& ends, Prober& prober);

}  // namespace crosstalk
