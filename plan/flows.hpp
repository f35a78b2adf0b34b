#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "placement/path_choice.hpp"
#include "plan/cluster.hpp"
#include "plan/plan.hpp"
#include "topology/link_table.hpp"
#include "topology/locations.hpp"

namespace crosstalk {

/// One connection between two of the launch's ranks.
struct FlowKey {
  int source = 0;
  int destination = 0;
  int flow = 0;

  auto operator<=>(const FlowKey&) const = default;
};

/// A connection that carries payload through the fabric, and the paths that it could take.
struct Flow {
  FlowKey key;
  int job = 0;
  double share = 0;  ///< of its NIC's rate, while its job's busiest NIC is full
  /// A policy other than steering takes the first. Empty where none is known.
  std::vector<Path> paths;

  [[nodiscard]] bool has_choice() const { return paths.size() > 1; }
};

inline constexpr std::int64_t most_steered_flows = 1 << 18;
/// Without steering, paths are learnt and recorded for this many.
inline constexpr std::int64_t most_followed_flows = 1 << 14;

/// How many entropy indices are traced to find a flow the path that its policy wants.
constexpr int entropy_indices_for(Paths policy) {
  return policy == Paths::pinned || policy == Paths::collide ? 512 : is_steered(policy) ? 64 : 1;
}

/// An arm's flows without their paths, those of the highest class first. Nothing if there may be
/// more than `most`.
std::optional<std::vector<Flow>> flows_of(const Arm& arm, const Cluster& cluster,
                                          std::span<const Location> locations, std::int64_t most);

/// What choosing paths depends on besides the flows.
struct PathTerms {
  const Arm& arm;
  const Cluster& cluster;
  const LinkTable& links;
  /// On InfiniBand the two directions between two ranks share one choice, path for path.
  bool ties_directions = false;
};

/// The flows as `choose_paths` takes them, by their jobs' policies or else all by `policy`.
class FlowOptions {
 public:
  FlowOptions(const std::vector<Flow>& flows, const PathTerms& terms,
              std::optional<Paths> policy = std::nullopt);

  struct Choice {
    std::vector<int> paths;  ///< for each flow
    double pace = 0;         ///< as `total_pace` gives it
    int crowded = 0;         ///< the flows that `find_crowded` gives
  };
  [[nodiscard]] Choice choose(Seed seed) const;

 private:
  std::vector<PathOptions> options_;
  std::vector<int> option_of_;  ///< for each flow
  std::vector<int> pinned_;     ///< for each option, the path that its first candidate stands for
};

}  // namespace crosstalk
