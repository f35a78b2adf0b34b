#pragma once

#include <span>
#include <vector>

#include "bench/setup/rank_resources.hpp"
#include "bench/transports/transport.hpp"
#include "probing/rank_pair.hpp"

namespace crosstalk {

/// The least buffer that a rank needs for loads.
inline constexpr Bytes load_buffer_size = mebibyte;

/// Traffic that all its pairs send at once.
struct LoadPlan {
  enum class Kind { stream, ping };

  Kind kind = Kind::stream;
  Duration warmup{0};
  Duration window{0};
};

/// A stream's payload in bytes a second, or half of the shortest round trip in seconds. 0 where
/// nothing arrived.
using PairReadings = std::vector<double>;

/// What a rank sends loads with. Both ranks of a pair are in one job, and `job` is null on a rank
/// that has none.
struct ProbeEndpoint {
  const RankContext& context;
  const Job* job = nullptr;
  const JobMembership* membership = nullptr;
  Seed entropy;
  Duration timeout{0};
};

/// Collective over the world, and every rank gets every reading. A pair that cannot connect, or
/// whose connection breaks, reads 0, as do the other pairs of its ranks.
PairReadings load_pairs(const ProbeEndpoint& own, const LoadPlan& plan,
                        std::span<const RankPair> pairs, const EntropyIndices& entropy_indices);

}  // namespace crosstalk
