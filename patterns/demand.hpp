#pragma once

#include <algorithm>
#include <vector>

#include "core/units.hpp"

namespace crosstalk {

/// Consecutive positions in a job.
struct RankSpan {
  int first = 0;
  int count = 1;

  [[nodiscard]] constexpr int end() const { return first + count; }
};

/// In one iteration, each sender sends `bytes` to each receiver but itself.
struct Traffic {
  RankSpan senders;
  RankSpan receivers;
  Bytes bytes = 0;

  [[nodiscard]] constexpr std::int64_t pairs() const {
    const int both =
        std::min(senders.end(), receivers.end()) - std::max(senders.first, receivers.first);
    return std::int64_t{senders.count} * receivers.count - std::max(both, 0);
  }
};

/// A job's payload, in groups that share no pair. It stays short where the schedules are
/// quadratic.
using Demand = std::vector<Traffic>;

}  // namespace crosstalk
