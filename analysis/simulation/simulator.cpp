#include "analysis/simulation/simulator.hpp"

#include <algorithm>
#include <array>
#include <fstream>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {

void append_to_file(const std::filesystem::path& path, std::string_view contents) {
  if (!(std::ofstream(path, std::ios::app | std::ios::binary) << contents << std::flush))
    throw InputError("cannot write {}: {}", path.string(), errno_text());
}

void require_few_messages(double messages, const Job& job) {
  constexpr std::int64_t most_messages = 20'000'000;
  if (messages > most_messages)
    throw InputError(
        "a phase would have over {} messages, by job {}; use fewer --iterations or ranks, or "
        "jobs with closer iteration times",
        most_messages, job.name);
}

void CaseExport::append(const std::string& file, std::string_view contents) const {
  append_to_file(folder / file, contents);
}

std::vector<Operation> CaseExport::operations(int rank) {
  const SimJob& own = sim.job_of(rank);
  auto listed = operations_of(own.job->timed_schedule(rank - own.first_rank), own.first_rank);
  messages +=
      own.iterations * static_cast<double>(std::ranges::count_if(listed, &Operation::is_send));
  require_few_messages(messages, *own.job);
  if (has_concurrent_sends(listed)) need(Feature::concurrent_sends);
  return listed;
}

void CaseExport::need(Feature feature) {
  needs.insert(feature);
  if (!simulator.holds.contains(feature)) dropped.insert(feature);
}

Rate CaseExport::one_host_rate() const {
  const Adjacency adjacency(fabric);
  std::set<std::optional<Rate>> rates;
  for (const SimRank& rank : sim.ranks) {
    if (adjacency.all(rank.nic).size() != 1)
      throw InputError("{} gives a NIC one cable, and {} has {}", simulator.name,
                       fabric.node_name(rank.nic), adjacency.all(rank.nic).size());
    rates.insert(fabric.links[adjacency.all(rank.nic).front().link].rate);
  }
  if (rates.size() > 1 || !*rates.begin())
    throw InputError("{} has one rate for all host links, and the fabric does not", simulator.name);
  return **rates.begin();
}

const Simulator& find_simulator(std::string_view name) {
  static const std::array all{simgrid, htsim, htsim_uec, ns3, astra_sim, astra_sim_ns3, goal};
  return find_named(all, "simulator", name);
}

}  // namespace crosstalk
