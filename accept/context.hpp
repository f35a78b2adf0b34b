#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "accept/limits.hpp"
#include "analysis/fabric/port_index.hpp"
#include "probing/cluster_view.hpp"
#include "topology/locations.hpp"

namespace crosstalk {

/// What the user asked of an acceptance, apart from its limits and its traffic.
struct AcceptScope {
  std::optional<Duration> budget;
  std::optional<Duration> soak;
  bool all_pairs = false;
  bool is_quick = false;
  bool expects_all = false;  ///< of the fabric file's hosts
  std::vector<std::string> expected_hosts;
  // Names of stages:
  std::vector<std::string> only;
  std::vector<std::string> skipped;
  PortAliases switch_names;
};

struct AcceptSettings : AcceptScope {
  Limits limits;
  std::vector<std::string> sets;  ///< those that are a scenario's
  Arm sample;                     ///< one job with those

  [[nodiscard]] const TransportOptions& transport() const { return sample.jobs.front().transport; }
};

/// Refuses what `accept` cannot test with.
AcceptSettings read_accept_settings(const Cluster& cluster, std::vector<std::string> sets,
                                    AcceptScope scope = {});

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
  /// For each link of the fabric file: whether traffic between the launched NICs could take it.
  std::vector<bool> links_in_test;
  /// By the fabric file's name for each launched host, the host's own.
  std::map<std::string, std::string> launched_hosts;

  [[nodiscard]] const Fabric* blueprint() const { return cluster.fabric.get(); }
  [[nodiscard]] const Limits& limits() const { return settings.limits; }
  [[nodiscard]] std::optional<Rate> host_rate() const {
    return planned_host_rate ? planned_host_rate : cluster.link_rate;
  }
  /// As the fabric file names it: "h3/1".
  [[nodiscard]] Subject nic(int rank) const {
    return Subject::of_nic(ends[rank].name, ends[rank].host);
  }
  /// As the fabric file names the port, or else as its host does.
  [[nodiscard]] PortName port_of(int rank) const;
  /// "gpu002 mlx5_1", with the host's own name for the port where that differs.
  [[nodiscard]] std::string describe_port(int rank) const;
  /// "Check `what`: mlxlink -d mlx5_1 -m -c on gpu002."
  [[nodiscard]] std::string advise_on_port(int rank, std::string_view what) const;
  /// For a finding made from the fabric file: its hosts, by their own names.
  [[nodiscard]] Finding as_launched(Finding finding) const;
};

}  // namespace crosstalk
