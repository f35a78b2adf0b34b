#include "analysis/simulation/simulator.hpp"

#include <algorithm>
#include <array>
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {

Rate CaseExport::one_host_rate(std::string_view simulator) const {
  const Adjacency adjacency(fabric);
  std::set<std::optional<Rate>> rates;
  for (const SimRank& rank : sim.ranks) {
    if (adjacency.all(rank.nic).size() != 1)
      throw InputError("{} gives a NIC one cable, and {} has {}", simulator,
                       fabric.node_name(rank.nic), adjacency.all(rank.nic).size());
    rates.insert(fabric.links[adjacency.all(rank.nic).front().link].rate);
  }
  if (rates.size() > 1 || !*rates.begin())
    throw InputError("{} has one rate for all host links, and the fabric does not", simulator);
  return **rates.begin();
}

void CaseExport::drop_compute() const {
  if (std::ranges::all_of(
          sim.jobs, [](const SimJob& each) { return each.job->all_compute() == Duration::zero(); }))
    return;
  limits.emplace(
      "It has no compute steps. They are left out, and phases that had any are not scored.");
  for (CaseKey::Job& job : key.jobs) job.unscored_because = "the export had to drop compute steps";
}

const Simulator& find_simulator(std::string_view name) {
  static const std::array all{simgrid, htsim, ns3, astra_sim, goal};
  return find_named(all, "simulator", name);
}

std::string read_output(const std::filesystem::path& file) {
  std::error_code ignored;
  if (!std::filesystem::exists(file, ignored))
    throw InputError("{} is missing; run the export's run.sh first", file.string());
  return read_text_file(file);
}

std::vector<JobOutput> totals_of(const std::map<std::int64_t, double>& rank_ends,
                                 const CaseKey& key, const std::filesystem::path& file) {
  std::vector<JobOutput> outputs;
  for (const CaseKey::Job& job : key.jobs) {
    double& total = outputs.emplace_back().total;
    for (int rank = job.first_rank; rank < job.first_rank + job.ranks; ++rank) {
      if (!rank_ends.contains(rank))
        throw InputError("{}: rank {} never ends; check why the simulator stopped", file.string(),
                         rank);
      total = std::max(total, rank_ends.at(rank) * key.seconds_per_unit);
    }
  }
  return outputs;
}

}  // namespace crosstalk
