#pragma once

#include "bench/bootstrap/rank_context.hpp"

namespace crosstalk {

/// What is judged only beside the other hosts'.
struct HostSummary {
  struct Port {
    std::string label;
    std::string fault;         ///< such as "down (polling)"; empty where it has a link
    std::optional<Rate> rate;  ///< absent without a link
    bool has_rank = false;

    void serialize(auto& archive) { archive(label, fault, rate, has_rank); }
  };

  std::string name;
  std::vector<Port> rails;
  LibrarySettings settings;

  void serialize(auto& archive) { archive(name, rails, settings); }
};

/// Collective. In the order of the hosts, and only on rank 0.
std::vector<HostSummary> summarize_hosts(const RankContext& context);

// A fault that a rail has on every host is the rail's, and no host's.
std::vector<Finding> find_dead_ports(const std::vector<HostSummary>& hosts);
std::vector<Finding> compare_rates(const std::vector<HostSummary>& hosts);

/// Working ports that no rank has.
std::vector<Finding> find_untested_ports(const std::vector<HostSummary>& hosts);

/// NCCL, UCX, libfabric and MPI variables that differ between hosts.
std::vector<Finding> compare_settings(const std::vector<HostSummary>& hosts);

/// Collective, and whole on rank 0: all of the above.
std::vector<Finding> compare_hosts(const RankContext& context);

}  // namespace crosstalk
