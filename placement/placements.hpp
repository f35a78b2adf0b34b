#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/random.hpp"
#include "topology/locations.hpp"

namespace crosstalk {

/// What a job may choose from.
struct FreeRanks {
  std::span<const Location> locations;  ///< of all ranks
  /// Free ranks, or the first rank of each free host, pod by pod and rack by rack.
  std::vector<int> free;
  std::size_t wanted = 0;  ///< of those; never more than there are
  Seed seed;
};

struct Placement {
  std::string_view name;
  /// The wanted entries of `free` in the job's order, or as many as the rule allows.
  std::vector<int> (*choose)(const FreeRanks&) = nullptr;
  bool needs_fabric = false;
  std::string_view limit;  ///< why it may find fewer than are free
};

/// `min-cut` chooses as `packed` does, which is then what it has to beat.
const Placement& find_placement(std::string_view name);

}  // namespace crosstalk
