#pragma once

#include <filesystem>

#include "bench/counters/counter_set.hpp"

namespace crosstalk {

// The counters that Linux keeps. RDMA hardware bypasses them all.

class InterfaceCounters final : public CounterSet {
 public:
  explicit InterfaceCounters(std::vector<NicPort> nics,
                             const std::filesystem::path& folder = "/proc/net");

  [[nodiscard]] Values read() const override;

 private:
  std::vector<NicPort> nics_;
  std::filesystem::path file_;
};

/// A host's IP stack.
class ProtocolCounters final : public CounterSet {
 public:
  explicit ProtocolCounters(std::filesystem::path folder = "/proc/net");

  [[nodiscard]] Values read() const override;
  /// The kernel prints hundreds of other counts with them, which takes over 100 µs.
  [[nodiscard]] Duration shortest_interval() const override {
    return std::chrono::milliseconds(100);
  }

 private:
  std::filesystem::path folder_;
};

}  // namespace crosstalk
