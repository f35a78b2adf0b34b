#pragma once

#include <vector>

#include "bench/setup/rank_resources.hpp"
#include "probing/prober.hpp"

namespace crosstalk {

/// Traffic that all its pairs send at once.
struct LoadPlan {
  enum class Kind { stream, ping };

  Kind kind = Kind::stream;
  StreamTiming timing;
  std::vector<RankPair> pairs;
  EntropyIndices entropy_indices;

  void serialize(auto& archive) { archive(kind, timing, pairs, entropy_indices); }
};

/// What a rank sends probes with. Both ranks of a pair are in one job, and `job` is null on a rank
/// that has none.
struct ProbeEndpoint {
  const Job* job = nullptr;
  const JobMembership* membership = nullptr;
  Seed entropy;
  Duration timeout{0};
};

/// Collective over the world. Gives rank 0 each stream's payload in bytes a second, or half of each
/// ping's shortest round trip in seconds. When a connection fails, so do the other pairs of its
/// ranks, with that cause.
std::vector<Reading<double>> load_pairs(const RankContext& context, const ProbeEndpoint& own,
                                        const LoadPlan& plan);

}  // namespace crosstalk
