#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "accept/cluster_prober.hpp"

namespace crosstalk {

/// One host's figure, and the others' at that time.
struct BesideOthers {
  double own = 0;
  double usual = 1;

  [[nodiscard]] double share() const { return own / usual; }
};

/// A host's best figures.
struct Lag {
  BesideOthers bytes_per_s;
  BesideOthers running;
};

/// Times the suspects, and the witnesses beside them.
using Retest =
    std::function<HostSpeeds(const std::set<int>& suspects, const std::set<int>& witnesses)>;

/// The hosts that are under `min_share` of the median in `first`, and of typical hosts in every
/// retest. Those are timed anew, or a spell that slows all would be blamed on the first to meet it.
std::map<int, Lag> hosts_that_lag(const HostSpeeds& first, double min_share, const Retest& retest);

}  // namespace crosstalk
