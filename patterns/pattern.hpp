#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/random.hpp"
#include "patterns/demand.hpp"
#include "patterns/schedule.hpp"
#include "patterns/step_graph.hpp"

namespace crosstalk {

struct Message {
  int source = 0;
  int destination = 0;
  Bytes bytes = 0;
};
/// At most one message for each ordered pair.
using Matrix = std::vector<Message>;

/// One dimension of a training job's grid of ranks, and what each group along it does in a step.
struct Dimension {
  enum class Kind { ring, chain, all_to_all };

  std::string_view name;
  Kind kind = Kind::ring;
  int degree = 1;
  Bytes size = 0;   ///< a ring's vector, a chain's message, or an all-to-all's send buffer
  int repeats = 1;  ///< passes round the ring, or exchanges
};

/// What a pattern is applied to.
struct Workload {
  int ranks = 0;
  Bytes size = 0;
  Seed seed;
  std::shared_ptr<const Matrix> matrix;
  int rails = 1;  ///< for `rail-allreduce`: how many consecutive positions share each host
  std::vector<Dimension> dimensions;  ///< for `training`, innermost first
  /// Messages inside a host are few and large, for where each costs much whatever its size.
  bool has_few_copies = false;
  std::shared_ptr<const StepGraph> graph;  ///< where it computes between its messages
};

/// The library call that stands in for a schedule's steps.
enum class Collective { none, allreduce, reduce_scatter, allgather, alltoall };

/// What gives a pattern its message sizes. The last three also give it a graph.
enum class Sizing { one_size, matrix, training_model, expert_layer, kv_cache, trace };

struct Pattern {
  std::string_view name;
  Schedule (*schedule)(const Workload&, int rank) = nullptr;
  /// Null for a library's collective, whose flows are unknown.
  Demand (*demand)(const Workload&) = nullptr;
  /// How many messages follow one another on the longest chain of an iteration.
  int (*rounds)(const Workload&) = nullptr;
  /// Bus bandwidth over algorithm bandwidth, as in nccl-tests. Null where it has no counterpart.
  double (*bus_factor)(int ranks) = nullptr;
  /// For a pattern whose traffic comes in turns: how many, and what each one sends.
  int (*turns)(const Workload&) = nullptr;
  Demand (*turn_demand)(const Workload&, int turn) = nullptr;

  Sizing sizing = Sizing::one_size;
  bool reduces = false;
  bool is_ring = false;             ///< one flat ring through all its ranks
  bool loads_ranks_evenly = false;  ///< every rank has the same to send
  bool needs_equal_hosts = false;   ///< it takes `Workload::rails` ranks from each host
  bool measures_latency = false;    ///< it is not meant to load a link

  Collective collective = Collective::none;
  std::string_view library;     ///< the transport that runs `collective`; otherwise empty
  bool has_int_counts = false;  ///< the library's counts and offsets are `int`s
  bool sums_floats = false;
  Bytes shard_alignment = 1;  ///< the library is slow unless each rank's part is a multiple of it

  [[nodiscard]] bool needs_graph() const { return sizing > Sizing::training_model; }
  [[nodiscard]] bool is_opaque() const { return collective != Collective::none; }
};

std::span<const Pattern> all_patterns();
const Pattern& find_pattern(std::string_view name);

}  // namespace crosstalk
