#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/random.hpp"
#include "patterns/demand.hpp"

namespace crosstalk {

/// Of a job that is described, where the launch does not show it.
inline constexpr int gpus_in_a_host = 8;

/// Calls of one kind that run one after another, as on a communicator's CUDA stream. All groups of
/// a stage make each call at once. A group is `degree` positions that are `stride` apart.
struct CommStream {
  enum class Kind {
    ring,      ///< passes round the group, over a vector of the call's size
    dispatch,  ///< an all-to-all of a send buffer of that size
    combine,   ///< the same messages, in the opposite direction
    chain,     ///< each member but the last sends that size to the next
    send,      ///< each rank sends that size to its peer in `to_stage`
  };

  std::string name;
  Kind kind = Kind::ring;
  int degree = 1;
  int stride = 1;
  int stage = 0;
  int to_stage = 0;  ///< `stage`, unless it sends
  double skew = 0;   ///< the Zipf exponent of the shares that a dispatch gives its receivers

  auto operator<=>(const CommStream&) const = default;
};

/// A call, or a stretch of compute, that every rank of one stage makes.
struct GraphOp {
  static constexpr int computes = -1;

  std::string label;
  int stage = 0;
  int stream = computes;
  Bytes size = 0;
  int repeats = 1;
  Duration length{0};      ///< of compute
  std::vector<int> after;  ///< earlier ops. A send is awaited at whichever end the stage is.

  [[nodiscard]] bool is_call() const { return stream != computes; }
};

/// One iteration of a job whose communication and compute depend on each other. The ranks of a
/// stage are alike, so its size does not grow with theirs. It ends in a barrier.
struct StepGraph {
  int ranks = 0;
  int ranks_per_host = 1;  ///< consecutive positions; it divides `ranks`
  int stages = 1;
  int stage_stride = 1;
  std::vector<CommStream> streams;
  std::vector<GraphOp> ops;

  [[nodiscard]] int stage_of(int position) const { return position / stage_stride % stages; }
  [[nodiscard]] bool leads_stage(int position) const {
    return position == stage_of(position) * stage_stride;
  }

  /// When each op ends, if each takes `length(op)` and begins as soon as it may.
  [[nodiscard]] std::vector<double> ends(const std::function<double(const GraphOp&)>& length) const;
  [[nodiscard]] double longest_path(const std::function<double(const GraphOp&)>& length) const;
  /// Each op's part of its stream's entry in `totals`, by its bytes. 0 for compute.
  [[nodiscard]] std::vector<double> shares_of(const std::vector<double>& totals) const;
  /// The step's length if communication took no time. That includes a pipeline's bubbles.
  [[nodiscard]] Duration ideal_length() const;
  /// The mean of the stages'.
  [[nodiscard]] Duration compute() const;
  /// The messages that follow one another in a call.
  [[nodiscard]] int rounds_of(const GraphOp& op) const;
  /// The same, in the closing barrier.
  [[nodiscard]] int barrier_rounds() const;
  [[nodiscard]] Seed digest() const;

  /// Refuses one whose groups do not fit its ranks, or that is too large to run.
  void check() const;
};

// A timeline's moments: an op's beginning, and its end.
constexpr int mark_of(int op, bool is_end) { return 2 * op + (is_end ? 1 : 0); }

}  // namespace crosstalk
