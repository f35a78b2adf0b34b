#pragma once

#include <filesystem>

#include "plan/cluster.hpp"
#include "plan/inputs.hpp"
#include "plan/keys.hpp"
#include "plan/plan.hpp"
#include "topology/locations.hpp"

namespace crosstalk {

class Reachability;

/// What all the arms of one plan are made from, and where they leave their notes.
struct ArmContext {
  const Cluster& cluster;
  Inputs& inputs;
  std::filesystem::path scenario_folder;
  Seed seed;
  std::vector<Finding>& notes;
  bool forwards_where_needed = false;
  std::vector<Location> locations =
      locate_ranks(cluster.fabric.get(), cluster.host_of_rank, cluster.nic_of_rank);
  std::shared_ptr<const Reachability> reachability;  ///< made when first needed

  /// Adds a note, unless another arm has.
  void note(Finding finding);
  /// The scenario's, the cluster's, or else an assumed one, with a note.
  Rate link_rate(const Settings& top);
  /// A path in a file is relative to that file; a path in a flag, to the working directory.
  [[nodiscard]] std::string path_in(const Setting& setting) const {
    return setting.origin.starts_with("--") ? setting.value
                                            : (scenario_folder / setting.value).string();
  }
};

/// The transport of each job of one arm that does not leave it to `auto`.
std::vector<TransportTraits> transports_of_arm(const ScenarioSettings& scenario,
                                               const std::vector<TransportTraits>& known);

/// Checks every value of one arm's settings, and resolves them for the cluster.
Arm resolve_arm(std::string name, const ScenarioSettings& scenario, ArmContext& context);

}  // namespace crosstalk
