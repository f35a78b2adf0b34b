#pragma once

#include <vector>

#include "core/units.hpp"
#include "probing/bond_member.hpp"
#include "probing/flow_entropy.hpp"
#include "probing/path_search.hpp"
#include "probing/rank_pair.hpp"
#include "probing/reading.hpp"

namespace crosstalk {

struct StreamTiming {
  Duration warmup{0};
  Duration window{0};
};

/// What else was seen of a stream.
struct StreamSigns {
  /// The NAKs and timeouts, or TCP's retransmits, of its sender's NIC. Nothing where none counts.
  std::optional<std::int64_t> resends;
  double cpu_wait = 0;  ///< the share of the time in which one of its ranks waited for a core
};

/// Each has an entry for each pair.
struct StreamRound {
  std::vector<Reading<Rate>> rates;
  std::vector<StreamSigns> signs;
};

/// Measures a fabric, for code that only decides. Each call is one round, whose pairs all run at
/// once, and gives a reading for each pair.
class Prober {
 public:
  virtual ~Prober() = default;

  /// Half of the shortest round trip of messages of `size`.
  virtual std::vector<Reading<Duration>> ping_with(const std::vector<RankPair>& pairs,
                                                   const EntropyIndices& entropy_indices,
                                                   Bytes size) = 0;
  std::vector<Reading<Duration>> ping(const std::vector<RankPair>& pairs) {
    return ping_with(pairs, {}, 8);
  }
  virtual StreamRound watch_streams(const std::vector<RankPair>& pairs,
                                    const EntropyIndices& entropy_indices, StreamTiming timing) = 0;
  /// The payload's rate.
  std::vector<Reading<Rate>> stream(const std::vector<RankPair>& pairs,
                                    const EntropyIndices& entropy_indices, StreamTiming timing) {
    return watch_streams(pairs, entropy_indices, timing).rates;
  }
  /// One trace for each different path that each search finds.
  virtual std::vector<Trace> trace(const std::vector<PathSearch>& searches) = 0;
  /// By rank, and empty where its NIC is no bond. The counters include all earlier rounds.
  virtual std::vector<std::vector<BondMember>> read_bonds() = 0;
  /// What its flows' ports, labels and path bits come from.
  [[nodiscard]] virtual Seed entropy() const = 0;
};

}  // namespace crosstalk
