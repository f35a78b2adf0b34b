#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

namespace crosstalk {

/// A made-up run of the default scenario: two rings, alone and together, in five trials.
struct SimulatedRun {
  int ranks = 0;       ///< eight to a host
  int iterations = 0;  ///< in each of a job's ten windows
  int counters = 0;    ///< on each NIC

  /// Through the same writer as a real run's. One iteration of `gpt` stalls for `stall_ns`.
  /// `on_saved` is called when the last phase is on disk, before the phases are merged.
  void write(const std::filesystem::path& path, const std::function<void()>& on_saved = {}) const;

  static constexpr std::int64_t stall_ns = 5'000'000'000;
};

}  // namespace crosstalk
