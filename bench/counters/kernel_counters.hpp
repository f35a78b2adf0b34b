#pragma once

#include <filesystem>

#include "bench/counters/counter_set.hpp"

namespace crosstalk {

/// The counters that Linux keeps for a host's interfaces and its IP stack. RDMA hardware bypasses
/// them all.
class KernelCounters : public CounterSet {
 public:
  explicit KernelCounters(std::vector<NicPort> nics, std::filesystem::path folder = "/proc/net");

  [[nodiscard]] Values read() const override { return read_files(); }

 private:
  [[nodiscard]] Values read_files() const;

  std::vector<NicPort> nics_;
  std::filesystem::path folder_;
};

}  // namespace crosstalk
