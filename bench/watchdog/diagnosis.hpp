#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bench/bootstrap/rank_state.hpp"
#include "core/units.hpp"

namespace crosstalk {

struct RankNames {
  std::function<std::string(int)> rank;  ///< "rank 3 on node02 (mlx5_0:1)"
  std::function<std::string(int)> link;  ///< the fabric file's name for its cable, or empty
};

/// Follows every rank's waits to their root, and says what is there. Nothing where the run may yet
/// go on.
std::optional<std::string> diagnose(std::span<const RankState> states, const RankNames& names,
                                    Duration timeout);

/// Those that do not answer; or else those stuck in a driver; or else those that wait for nobody,
/// while most wait in vain.
std::vector<int> ranks_at_fault(std::span<const RankState> states);

/// Every rank's state and last steps.
std::string list_states(std::span<const RankState> states, const RankNames& names);

}  // namespace crosstalk
