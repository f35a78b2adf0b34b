#pragma once

#include <algorithm>
#include <vector>

#include "core/units.hpp"

namespace crosstalk {

/// Evenly spaced positions in a job.
struct RankSpan {
  int first = 0;
  int count = 1;
  int stride = 1;

  [[nodiscard]] constexpr int at(int index) const { return first + index * stride; }
  [[nodiscard]] constexpr int index_of(int position) const { return (position - first) / stride; }
  [[nodiscard]] constexpr int end() const { return at(count); }
};

/// In one iteration, each sender sends `bytes` to each receiver but itself. The two spans have
/// the same stride.
struct Traffic {
  RankSpan senders;
  RankSpan receivers;
  Bytes bytes = 0;

  [[nodiscard]] constexpr std::int64_t pairs() const {
    const int overlap =
        std::min(senders.end(), receivers.end()) - std::max(senders.first, receivers.first);
    const bool in_step = (senders.first - receivers.first) % senders.stride == 0;
    return std::int64_t{senders.count} * receivers.count -
           (in_step ? std::max(overlap, 0) / senders.stride : 0);
  }

  /// Calls `visit(sender, receiver)` for each pair.
  template <class Visit>
  void for_each_pair(Visit visit) const {
    for (int from = senders.first; from != senders.end(); from += senders.stride)
      for (int to = receivers.first; to != receivers.end(); to += receivers.stride)
        if (from != to) visit(from, to);
  }
};

/// A job's payload, in groups that share no pair. It stays short where the schedules are
/// quadratic. A group of no bytes stands for signals, which load no link but do need a path.
using Demand = std::vector<Traffic>;

}  // namespace crosstalk
