#pragma once

#include <span>
#include <vector>

#include "core/random.hpp"
#include "topology/link_direction.hpp"

namespace crosstalk {

/// The paths that one flow could take.
struct PathOptions {
  enum class Aim {
    first,     ///< it takes its first path, whatever the others do
    apart,     ///< towards the least maximum load
    together,  ///< onto the links that others have
  };
  struct Load {
    LinkDirection direction;
    double share = 0;  ///< of that link's rate
  };
  using CandidatePath = std::vector<Load>;

  std::vector<CandidatePath> candidates;
  Aim aim = Aim::first;
  /// Neighbouring flows with the same group take different paths while there are any. -1 is none.
  int group = -1;
};

/// Each flow's path. Flows choose in order, and those that aim apart then trade places until the
/// fullest link that any could avoid gets no emptier. A flow with no paths gets 0.
std::vector<int> choose_paths(std::span<const PathOptions> flows, Seed seed);

/// The sum over the flows of the share of its pace that each keeps on its fullest link.
double total_pace(std::span<const PathOptions> flows, std::span<const int> chosen);

/// Whether each flow aims apart, and yet shares a link that is offered more than its rate.
std::vector<bool> find_crowded(std::span<const PathOptions> flows, std::span<const int> chosen);

}  // namespace crosstalk
