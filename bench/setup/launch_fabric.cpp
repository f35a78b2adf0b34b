#include "bench/setup/launch_fabric.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "plan/forecast_findings.hpp"
#include "topology/fabric_match.hpp"
#include "topology/generators/generators.hpp"

namespace crosstalk {
namespace {

/// A generator's hosts have made-up names, unless it was given the real ones.
bool has_made_up_names(const std::string& description) {
  return names_generator(description) && lower(description).find("names=") == std::string::npos;
}

/// Nothing where the launch does not fit the fabric even so.
std::optional<std::vector<int>> match_in_launch_order(const Cluster& cluster, const Fabric& fabric,
                                                      std::vector<LaunchedRank> ranks) {
  if (cluster.hosts.size() > fabric.hosts.size()) return std::nullopt;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    ranks[rank].host = fabric.hosts[cluster.host_of_rank[rank]].name;
  try {
    return match_ranks(fabric, ranks);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

ClusterView placed_in_fabric(ClusterView view, const std::vector<RankReport>& reports,
                             Fabric fabric) {
  std::vector<LaunchedRank> ranks;
  ranks.reserve(reports.size());
  for (int rank = 0; rank < view.ranks(); ++rank)
    ranks.push_back({view.rank_rows[rank].host, view.rank_rows[rank].nic_label(),
                     reports[rank].rdma ? reports[rank].rdma->guid : 0,
                     reports[rank].rdma ? reports[rank].rdma->lid : 0});
  view.fabric_notes = doubts_about(fabric);
  if (const auto rate = fabric.slowest_host_link()) view.link_rate = rate;
  try {
    view.nic_of_rank = located("--fabric", [&] { return match_ranks(fabric, ranks); });
  } catch (const InputError&) {
    if (!has_made_up_names(view.fabric_description)) throw;
    const auto nics = match_in_launch_order(view, fabric, ranks);
    if (!nics) {
      view.fabric_notes = {
          {.code = codes::fabric_unmatched,
           .severity = Severity::warning,
           .summary = fmt::format(
               "The launch ({} on {}) does not fit the fabric ({} on {}), so only the "
               "fabric's link rate is used.",
               counted(view.ranks(), "rank"), counted(std::ssize(view.hosts), "host"),
               counted(fabric.nic_count(), "NIC"), counted(fabric.host_count(), "host")),
           .advice = "Set hosts=, nics= and names= to match the launch."}};
      return view;
    }
    view.nic_of_rank = *nics;
    view.fabric_notes.push_back(
        {.code = codes::hosts_in_launch_order,
         .severity = Severity::warning,
         .summary = "The fabric does not name the launched hosts, so they are assumed to fill its "
                    "leaves in launch order.",
         .advice = "Add names=HOSTLIST to it, leaf by leaf."});
  }
  if (drop_stale_tables(fabric, ranks, view.nic_of_rank)) view.fabric_notes = doubts_about(fabric);
  for (int rank = 0; rank < view.ranks(); ++rank)
    view.rank_rows[rank].fabric_nic = view.nic_of_rank[rank];
  view.fabric = std::make_shared<const Fabric>(std::move(fabric));
  return view;
}

}  // namespace crosstalk
