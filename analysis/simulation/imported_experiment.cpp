#include <algorithm>

#include "analysis/import/collectives.hpp"
#include "analysis/simulation/experiment.hpp"
#include "core/error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "plan/planner.hpp"
#include "topology/fabric_match.hpp"

namespace crosstalk {
namespace {

struct StandIn {
  std::string_view collective;
  std::string_view pattern;
};

constexpr auto stand_ins = std::to_array<StandIn>({{"allreduce", "allreduce"},
                                                   {"allgather", "ring-allgather"},
                                                   {"reduce-scatter", "ring-reduce-scatter"},
                                                   {"alltoall", "all-to-all"}});

/// One of Crosstalk's own stays as it is. Empty where its flows are unknown.
std::string_view pattern_for(const std::string& logged) {
  const LoggedCollective* collective = find_collective(logged);
  if (collective == nullptr) return "";
  const auto* stand_in = std::ranges::find(stand_ins, collective->name, &StandIn::collective);
  if (stand_in == stand_ins.end()) return "";
  return logged.starts_with("ring-") || logged.starts_with("rail-") ? std::string_view(logged)
                                                                    : stand_in->pattern;
}

/// By their hosts' names, or else the fabric's first NICs.
std::vector<std::string> nics_of(const RecordHeader& header, const JobRow& row,
                                 const Fabric& fabric) {
  std::vector<LaunchedRank> launched;
  for (const int rank : parse_rank_list(row.ranks)) launched.push_back({header.ranks[rank].host});
  if (std::ssize(launched) > fabric.nic_count())
    throw InputError("{} ran on {} ranks, and the fabric has {}", row.name, launched.size(),
                     counted(fabric.nic_count(), "NIC"));
  if (launched.front().host.empty()) return {fmt::format("0-{}", launched.size() - 1)};
  std::vector<std::string> nics;
  for (const int nic : match_ranks(fabric, launched)) nics.push_back(std::to_string(nic));
  return nics;
}

}  // namespace

Experiment imported_experiment(const RecordHeader& header, Cluster cluster) {
  if (!knows_ranks(header))
    throw InputError("the record does not say how many ranks ran; import it again with --ranks N");
  Experiment experiment{.cluster = std::move(cluster)};
  for (const JobRow& row : header.jobs) {
    const std::string_view pattern = pattern_for(row.pattern);
    if (pattern.empty() || row.size == 0) continue;
    Inputs inputs;
    Plan plan = located(row.name, [&] {
      return make_plan(
          {.jobs = {fmt::format("{},size={},ranks={}", pattern, row.size,
                                join(nics_of(header, row, *experiment.cluster.fabric), ","))},
           .sets = {"trials=1"},
           .forwards_where_needed = true},
          experiment.cluster, inputs);
    });
    experiment.plan.phases.push_back({static_cast<int>(experiment.plan.arms.size()), 0, 0});
    Arm& arm = experiment.plan.arms.emplace_back(std::move(plan.arms.front()));
    arm.name = header.arms[row.arm].name;
    arm.jobs.front().name = row.name;
    experiment.imported_work.push_back(row.work);
  }
  if (experiment.plan.arms.empty())
    throw InputError(
        "the record has no allreduce, allgather, reduce-scatter or alltoall of a known size, and "
        "the flows of anything else are unknown; import it with --pattern and --size");
  return experiment;
}

}  // namespace crosstalk
