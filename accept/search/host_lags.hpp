#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

namespace crosstalk {

/// Judged apart, so that time lost to other work is never taken for slow memory.
struct Paces {
  std::vector<double> bytes_per_s;  ///< by host: while it ran
  std::vector<double> running;      ///< by host: the share of the time
};

/// One host's figure, and the others' at that time.
struct BesideOthers {
  double own = 0;
  double usual = 1;

  [[nodiscard]] double share() const { return own / usual; }
};

/// A host's best showing.
struct Lag {
  BesideOthers bytes_per_s;
  BesideOthers running;
};

/// Times the suspects, and the witnesses beside them.
using Retest = std::function<Paces(const std::set<int>& suspects, const std::set<int>& witnesses)>;

/// The hosts that are under `min_share` of the median in `first`, and of typical hosts in every
/// retest. Those are timed anew, or a spell that slows all would be blamed on the first to meet it.
std::map<int, Lag> hosts_that_lag(const Paces& first, double min_share, const Retest& retest);

}  // namespace crosstalk
