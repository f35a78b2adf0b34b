#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "record/rows.hpp"

namespace crosstalk {

/// The counters that Linux keeps for a host's interfaces and its TCP stack.
class KernelCounters {
 public:
  using Values = std::vector<std::optional<std::int64_t>>;

  KernelCounters(std::vector<std::string> nics, std::filesystem::path folder = "/proc/net")
      : nics_(std::move(nics)), folder_(std::move(folder)) {}

  /// What each value of `read` means. `absent_because` is left for `explain_absence`.
  [[nodiscard]] std::vector<CounterRow> describe(const std::string& host) const;
  [[nodiscard]] Values read() const;

  static std::string explain_absence(const CounterRow& counter);

 private:
  std::vector<std::string> nics_;
  std::filesystem::path folder_;
};

}  // namespace crosstalk
