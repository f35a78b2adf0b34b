#pragma once

#include <vector>

#include "patterns/schedule.hpp"

namespace crosstalk {

/// Simulators count a message's bytes in an `int`.
inline constexpr Bytes largest_message = INT32_MAX;

/// One end of one message of an iteration, a stretch of compute inside it, or a join.
struct Operation {
  bool is_send = false;
  int peer = 0;    ///< among the case's ranks
  Bytes size = 0;  ///< 0 for a signal
  int number = 0;  ///< among the messages between these two, in this direction
  std::uint32_t round = 0;
  std::vector<int> after;  ///< earlier operations that must have ended
  double compute_s = 0;    ///< above 0, it is no message
  bool is_join = false;    ///< it only ends with `after`, so that many can wait for many

  [[nodiscard]] bool computes() const { return compute_s > 0; }
};

/// The schedule's messages and compute, in an order in which one thread can wait for each one's
/// forerunners, and then begin it. Two sends to one peer follow each other, as on a connection. A
/// message above `largest_message` becomes several.
std::vector<Operation> operations_of(const Schedule& schedule, int first_rank);

/// Whether payload for two peers waits for the same things, and so sets out at once.
bool has_concurrent_sends(const std::vector<Operation>& operations);

}  // namespace crosstalk
