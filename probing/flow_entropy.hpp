#pragma once

#include <algorithm>
#include <map>

#include "core/random.hpp"
#include "plan/flows.hpp"

namespace crosstalk {

// All that switches hash a flow by. Connections and probes both take it from here.

/// Each flow's entropy index, from which its source port, flow label or path bits follow.
/// One that is not listed takes the first, which is `hash`.
using EntropyIndices = std::map<FlowKey, int>;

/// Below the kernel's own ephemeral ports, and apart from each other, so that a port is seldom
/// taken and a trial's flows hash alike in all its phases.
struct PortRange {
  int first;
  int count;

  /// A later `attempt` is for when the port is taken.
  [[nodiscard]] constexpr int pick(Seed seed, int attempt = 0) const {
    return first + static_cast<int>(seed.with(attempt).below(count));
  }
};
inline constexpr PortRange listening_ports{10000, 5000};
inline constexpr PortRange source_ports{15000, 17768};

constexpr Seed flow_seed(Seed trial, FlowKey key, int entropy_index) {
  const Seed first = trial.with(key.source).with(key.destination).with(key.flow);
  return entropy_index == 0 ? first : first.with("draw").with(entropy_index);
}

constexpr Seed listener_seed(Seed trial, int rank) { return trial.with(rank).with("listen"); }

/// Never 0, which leaves the choice to the kernel, and small enough to be the UDP port's low bits.
constexpr int flow_label_of(Seed seed) { return 1 + static_cast<int>(seed.below(0x3fff)); }
constexpr int roce_source_port(int flow_label) { return 0xc000 | flow_label; }

/// On InfiniBand each end checks the other's LID, so both directions take the same bits.
constexpr int path_bits_of(Seed trial, FlowKey key, int entropy_index, int lmc) {
  const Seed shared =
      trial.with(std::min(key.source, key.destination)).with(std::max(key.source, key.destination));
  return static_cast<int>((shared.with(key.flow).bits() + entropy_index) %
                          (std::uint64_t{1} << lmc));
}

}  // namespace crosstalk
