#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/units.hpp"

namespace crosstalk {

/// A GPU moves this much in longer than it takes to launch the copy.
inline constexpr Bytes large_copy = 4 * mebibyte;

/// Part of a rank's one buffer.
struct Range {
  Bytes offset = 0;
  Bytes size = 0;

  [[nodiscard]] constexpr Bytes end() const { return offset + size; }
  [[nodiscard]] constexpr Range shifted(Bytes by) const { return {offset + by, size}; }

  /// Part `index` of `parts`. Where the size does not divide, the first parts are one longer.
  [[nodiscard]] constexpr Range part(Bytes index, Bytes parts) const {
    const Bytes longer = size % parts;
    return {offset + index * (size / parts) + std::min(index, longer),
            size / parts + (index < longer ? 1 : 0)};
  }
};

using StepId = std::uint32_t;
using Steps = std::vector<StepId>;

struct Step {
  enum class Kind : std::uint8_t {
    send,     ///< `range` goes to `peer`, and lands at `other_offset` there
    receive,  ///< `range` comes from `peer`
    reduce,   ///< the bytes at `other_offset` are added to `range`
    join,     ///< does nothing: it lets many steps wait for many others
    compute,  ///< lasts for `length`, while other steps go on
  };

  Kind kind = Kind::join;
  int peer = 0;
  Range range;
  Bytes other_offset = 0;
  Steps after;  ///< earlier steps that must have ended before this one begins
  std::uint32_t round = 0;
  int mark = -1;  ///< where its end is a moment of the job's timeline, the number of that
  Duration length{0};

  [[nodiscard]] bool is_message() const { return kind == Kind::send || kind == Kind::receive; }
};

/// What a part of the buffer holds after an iteration.
struct Outcome {
  static constexpr int all_ranks = -1;

  Range range;
  int from = 0;      ///< whose bytes, or `all_ranks` for their sum
  Bytes origin = 0;  ///< where those bytes were when the iteration began
};

/// One rank's work in one iteration. Peers are positions in the job.
///
/// Messages between two ranks match in the order in which they are listed. A message of no bytes
/// is a signal. A schedule must be right both when a send lands at once, as an RDMA write does,
/// and when it cannot end before its receive has begun.
///
/// A message has the same round at both ends, and waits only for steps of earlier rounds. Rounds
/// are no barriers: they give all ranks one order for messages that come to share a channel.
struct Schedule {
  Bytes buffer_size = 0;
  std::vector<Step> steps;
  std::vector<Outcome> outcomes;
  std::uint32_t round = 0;  ///< of the steps that are added next

  StepId send(int peer, Range range, Bytes lands_at, Steps after = {}) {
    return add({Step::Kind::send, peer, range, lands_at, std::move(after)});
  }
  StepId receive(int peer, Range range, Steps after = {}) {
    return add({Step::Kind::receive, peer, range, 0, std::move(after)});
  }
  StepId reduce(Range sum, Bytes addend_offset, Steps after) {
    return add({Step::Kind::reduce, 0, sum, addend_offset, std::move(after)});
  }
  StepId join(Steps after) { return add({Step::Kind::join, 0, {}, 0, std::move(after)}); }
  StepId compute(Duration length, Steps after) {
    return add({.kind = Step::Kind::compute, .after = std::move(after), .length = length});
  }
  StepId signal(int peer, Steps after = {}) { return send(peer, {}, 0, std::move(after)); }
  StepId await_signal(int peer) { return receive(peer, {}); }

 private:
  StepId add(Step step) {
    step.round = round;
    steps.push_back(std::move(step));
    return static_cast<StepId>(steps.size() - 1);
  }
};

}  // namespace crosstalk
