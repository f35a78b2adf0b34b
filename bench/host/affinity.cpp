#include "bench/host/affinity.hpp"

#include <algorithm>

namespace crosstalk {

std::vector<int> nearest_nics(const HostInventory& inventory,
                              const std::vector<RankAffinity>& ranks,
                              const std::vector<Nic>& nics) {
  std::vector<int> chosen(ranks.size());
  if (nics.size() == 1) return chosen;
  std::vector<std::string> addresses;
  addresses.reserve(nics.size());
  for (const Nic& nic : nics) addresses.push_back(nic.rdma ? nic.rdma->pci : "");
  const std::vector<std::vector<int>> distances = inventory.distances(ranks, addresses);
  std::vector<int> load(nics.size());
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    std::vector<std::pair<int, int>> costs(nics.size());
    for (std::size_t nic = 0; nic < nics.size(); ++nic)
      costs[nic] = {distances[rank][nic], load[nic]};
    chosen[rank] = static_cast<int>(std::ranges::min_element(costs) - costs.begin());
    ++load[chosen[rank]];
  }
  return chosen;
}

}  // namespace crosstalk
