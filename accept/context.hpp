#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "accept/limits.hpp"
#include "probing/cluster_view.hpp"
#include "topology/locations.hpp"

namespace crosstalk {

/// What the user asked of an acceptance.
struct AcceptSettings {
  Limits limits;
  std::vector<std::string> sets;  ///< those that are a scenario's
  Arm sample;                     ///< one job with those
  std::optional<Duration> budget;
  bool all_pairs = false;

  [[nodiscard]] const TransportOptions& transport() const { return sample.jobs.front().transport; }
};

/// Refuses what `accept` cannot test with.
AcceptSettings read_accept_settings(const Cluster& cluster, std::vector<std::string> sets);

/// What is known before the first stage. No stage changes it.
struct AcceptContext {
  AcceptContext(const ClusterView& view, AcceptSettings asked);

  const ClusterView& cluster;
  AcceptSettings settings;
  // By rank:
  std::vector<TraceEnd> ends;
  std::vector<Location> locations;
  /// The fabric file's cable of the NIC, or the NIC itself where it has none or several.
  std::vector<Subject> cables;

  std::map<std::string, int> rank_on_cable;  ///< for all of those names, and for every such cable
  std::optional<Rate> planned_host_rate;     ///< of the median launched NIC's cable

  [[nodiscard]] const Fabric* blueprint() const { return cluster.fabric.get(); }
  [[nodiscard]] const Limits& limits() const { return settings.limits; }
  [[nodiscard]] std::optional<Rate> host_rate() const {
    return planned_host_rate ? planned_host_rate : cluster.link_rate;
  }
  /// As the fabric file names it: "h3/1".
  [[nodiscard]] Subject nic(int rank) const {
    return Subject::of_nic(ends[rank].name, ends[rank].host);
  }
  /// As its host does: "gpu002 mlx5_1".
  [[nodiscard]] std::string describe_port(int rank) const;
  /// "Check `what`: mlxlink -d mlx5_1 -m -c on gpu002."
  [[nodiscard]] std::string advise_on_port(int rank, std::string_view what) const;
};

}  // namespace crosstalk
