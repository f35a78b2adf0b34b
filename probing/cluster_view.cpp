#include "probing/cluster_view.hpp"

#include "core/error.hpp"
#include "probing/nic_family.hpp"
#include "topology/locations.hpp"

namespace crosstalk {

std::string ClusterView::describe(int rank) const {
  return fmt::format("rank {} on {} ({})", rank, rank_rows[rank].host, rank_rows[rank].nic_label());
}

Subject ClusterView::nic_of(int rank) const {
  const RankRow& row = rank_rows[rank];
  return Subject::of_nic(row.host + '/' + row.nic_label(), row.host);
}

std::string ClusterView::cable_command(int rank) const {
  const RankRow& row = rank_rows[rank];
  const std::string_view own = nic_family(drivers[rank]).cable_command;
  if (row.rdma_device && !own.empty()) return fmt::format(fmt::runtime(own), *row.rdma_device);
  if (row.rdma_device && is_infiniband) return "ibstat " + *row.rdma_device;
  return fmt::format("ethtool {0}; ethtool -m {0}", row.nic);
}

bool ClusterView::can_trace(const TransportOptions& options) const {
  return options.paths != Paths::native &&
         (options.traits.is_tcp() || (labels_set_source_ports && !is_infiniband));
}

std::vector<TraceEnd> ClusterView::trace_ends() const {
  const auto locations = locate_ranks(fabric.get(), host_of_rank, nic_of_rank);
  std::vector<bool> has_rails(hosts.size());
  for (const Location& at : locations)
    if (at.rail > 0) has_rails[at.host] = true;
  std::vector<TraceEnd> ends;
  for (const Location& at : locations) {
    const std::string& host = hosts[at.host];
    if (fabric)
      ends.push_back({host, fabric->node_name(at.nic), at.nic});
    else
      ends.push_back({host, has_rails[at.host] ? fmt::format("{}/{}", host, at.rail) : host});
  }
  return ends;
}

ScenarioRequest sample_scenario(const std::vector<std::string>& sets) {
  return {.jobs = {"pipeline,size=1MiB"}, .sets = sets};
}

Arm sample_arm(const Cluster& cluster, const std::vector<std::string>& sets) {
  Cluster pair = cluster;
  pair.hosts = {"one", "other"};
  pair.host_of_rank = {0, 1};
  pair.fabric.reset();
  pair.nic_of_rank.clear();
  Inputs inputs;
  return make_plan(sample_scenario(sets), pair, inputs).arms[0];
}

}  // namespace crosstalk
