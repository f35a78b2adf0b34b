#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace crosstalk {

/// A collective that other benchmarks' logs name.
struct LoggedCollective {
  std::string_view name;
  std::string_view program;  ///< in nccl-tests
  /// Its size is that of all the ranks' shares together, where OSU and nccl-tests' `count` give
  /// one.
  bool is_shared_out = false;
  bool is_summed_to_all = false;
  bool sums = false;

  [[nodiscard]] double bus_factor(int ranks) const;
};

/// By any spelling: "ring-allreduce", "nccl:allreduce", "./all_reduce_perf". Null if unknown.
const LoggedCollective* find_collective(std::string_view name);
/// Refuses an unknown one.
const LoggedCollective& collective_named(std::string_view name);
/// Those whose bus bandwidth is `ratio` times the algorithm's, within `tolerance`, in words.
std::string collectives_with_factor(double ratio, double tolerance, int ranks);

}  // namespace crosstalk
