#pragma once

#include <algorithm>
#include <optional>
#include <vector>

namespace crosstalk {

/// Tells when one job's bandwidth, phase after phase, has dropped and stays down.
class DropAlarm {
 public:
  static constexpr int phases_to_persist = 3;

  /// Gives the usual bandwidth, once for each drop, when that has lasted long enough.
  std::optional<double> add(double bandwidth) {
    constexpr std::size_t least_known = 3;
    constexpr std::size_t most_known = 64;
    constexpr double tolerance = 0.8;
    // A low quantile, so that unlucky ECMP hashes are part of what is usual.
    if (usual_.size() < least_known || bandwidth >= tolerance * usual_[usual_.size() / 8]) {
      low_phases_ = 0;
      if (usual_.size() < most_known)
        usual_.insert(std::ranges::upper_bound(usual_, bandwidth), bandwidth);
      return std::nullopt;
    }
    if (++low_phases_ != phases_to_persist) return std::nullopt;
    return usual_[usual_.size() / 2];
  }

 private:
  std::vector<double> usual_;  ///< sorted
  int low_phases_ = 0;
};

}  // namespace crosstalk
