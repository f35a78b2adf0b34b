#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/random.hpp"
#include "patterns/demand.hpp"
#include "patterns/schedule.hpp"

namespace crosstalk {

struct Message {
  int source = 0;
  int destination = 0;
  Bytes bytes = 0;
};
/// At most one message for each ordered pair.
using Matrix = std::vector<Message>;

/// What a pattern is applied to.
struct Workload {
  int ranks = 0;
  Bytes size = 0;
  Seed seed;
  std::shared_ptr<const Matrix> matrix;
};

/// The library call that stands in for a schedule's steps.
enum class Collective { none, allreduce, reduce_scatter, allgather, alltoall };

struct Pattern {
  std::string_view name;
  Schedule (*schedule)(const Workload&, int rank) = nullptr;
  /// Null for a library's collective, whose flows are unknown.
  Demand (*demand)(const Workload&) = nullptr;
  /// Bus bandwidth over algorithm bandwidth, as in nccl-tests. Null where it has no counterpart.
  double (*bus_factor)(int ranks) = nullptr;
  bool reduces = false;
  Collective collective = Collective::none;

  [[nodiscard]] bool is_opaque() const { return collective != Collective::none; }
  /// "mpi" or "nccl", for an opaque pattern.
  [[nodiscard]] std::string_view library() const { return name.substr(0, name.find(':')); }
};

std::span<const Pattern> all_patterns();
const Pattern& find_pattern(std::string_view name);

}  // namespace crosstalk
