#include "bench/counters/site_counters.hpp"

namespace crosstalk {

SiteCounters survey_counters(const Site& site) {
  SiteCounters found;
  std::vector<std::vector<std::string>> nics_by_host(site.cluster.hosts.size());
  for (int rank = 0; rank < site.world.size(); ++rank) {
    auto& nics = nics_by_host[site.cluster.host_of_rank[rank]];
    const std::string& nic = site.ranks[rank].nic;
    if (!nic.empty() && std::ranges::find(nics, nic) == nics.end()) nics.push_back(nic);
  }
  KernelCounters::Values first_values;
  if (site.host.is_first()) {
    found.own.emplace(nics_by_host[site.cluster.host_of_rank[site.world.rank()]]);
    first_values = found.own->read();
  }
  const auto counts = site.world.allgather(static_cast<int>(first_values.size()));
  for (int rank = 0; rank < site.world.rank(); ++rank) found.first_row += counts[rank];

  if (site.world.is_first())
    for (std::size_t host = 0; host < nics_by_host.size(); ++host)
      for (auto& row : KernelCounters(nics_by_host[host]).describe(site.cluster.hosts[host]))
        found.rows.push_back(std::move(row));
  auto row = found.rows.begin();
  site.world.collect(
      std::ssize(first_values), [&](std::int64_t i) { return first_values[i]; },
      [&](const KernelCounters::Values& values) {
        for (const auto& value : values) {
          if (!value) row->absent_because = KernelCounters::explain_absence(*row);
          ++row;
        }
      });
  return found;
}

}  // namespace crosstalk
