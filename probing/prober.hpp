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

/// Measures a fabric, for code that only decides. Each call is one round, whose pairs all run at
/// once, and gives a reading for each pair.
class Prober {
 public:
  virtual ~Prober() = default;

  /// Half of the shortest round trip.
  virtual std::vector<Reading<Duration>> ping(const std::vector<RankPair>& pairs) = 0;
  /// The payload's rate.
  virtual std::vector<Reading<Rate>> stream(const std::vector<RankPair>& pairs,
                                            const EntropyIndices& entropy_indices,
                                            StreamTiming timing) = 0;
  /// One trace for each different path that each search finds.
  virtual std::vector<Trace> trace(const std::vector<PathSearch>& searches) = 0;
  /// By rank, and empty where its NIC is no bond. The counters include all earlier rounds.
  virtual std::vector<std::vector<BondMember>> read_bonds() = 0;
  /// What its flows' ports, labels and path bits come from.
  [[nodiscard]] virtual Seed entropy() const = 0;
};

}  // namespace crosstalk
