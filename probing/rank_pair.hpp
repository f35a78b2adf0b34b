#pragma once

#include <compare>

namespace crosstalk {

struct RankPair {
  int source = 0;
  int destination = 0;

  auto operator<=>(const RankPair&) const = default;
};

}  // namespace crosstalk
