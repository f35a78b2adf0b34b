#pragma once

#include <functional>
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
  Bytes ping_size = 0;

  void serialize(auto& archive) { archive(kind, timing, pairs, entropy_indices, ping_size); }
};

/// Each has an entry for each pair.
struct LoadReadings {
  /// A stream's payload in bytes a second, or half of a ping's shortest round trip in seconds.
  std::vector<Reading<double>> values;
  std::vector<StreamSigns> signs;
};

/// What a rank sends probes with. Both ranks of a pair are in one job, and `job` is null on a rank
/// that has none.
struct ProbeEndpoint {
  const Job* job = nullptr;
  const JobMembership* membership = nullptr;
  Seed entropy;
  Duration timeout{0};
  /// What its NIC has had to send again so far. It may be empty.
  std::function<std::optional<std::int64_t>()> read_resends;
};

/// Collective over the world, and only rank 0 gets the readings. When a connection fails, so do the
/// other pairs of its ranks, with that cause.
LoadReadings load_pairs(const RankContext& context, const ProbeEndpoint& own, const LoadPlan& plan);

}  // namespace crosstalk
