#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/fabric/port_index.hpp"
#include "core/finding.hpp"

namespace crosstalk {

/// What a poller or an InfiniBand tool said of some ports at one time.
struct PortCounts {
  struct Count {
    PortName at;
    std::string counter;
    std::string series;  ///< tells it from every other
    double value = 0;
  };

  std::vector<Count> counts;
  bool omits_zeros = false;
  bool lists_switches = false;       ///< each switch that answered has a count
  std::vector<Count> without_value;  ///< printed as N/A or the like
};

struct PortHealthQuestion {
  const Fabric* fabric = nullptr;
  std::vector<bool> links_in_test;  ///< empty for all
  PortAliases aliases;
  /// Without it, the counts are judged as they stand.
  const PortCounts* before = nullptr;
};

struct PortHealth {
  std::vector<Finding> findings;
  std::vector<std::string> untested;  ///< each "what, because why"
  /// False if no series counts errors, or none is of the fabric's devices.
  bool has_judged = true;
};

/// Errors, flaps, discards and bit error rates, each at its cable; and switches that do not answer.
PortHealth judge_ports(const PortCounts& after, const PortHealthQuestion& question);

// A raw bit error rate is before FEC, which copes with about 2e-4.
inline constexpr double doubtful_raw_ber = 1e-7;
inline constexpr double highest_raw_ber = 1e-5;

}  // namespace crosstalk
