#include "bench/host/affinity.hpp"

#include <algorithm>
#include <tuple>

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
  // Of equals, the NICs go to the ranks in turn.
  std::vector<std::tuple<int, std::size_t, std::size_t>> offers;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    for (std::size_t nic = 0; nic < nics.size(); ++nic)
      offers.emplace_back(distances[rank][nic], rank, nic);
  std::ranges::sort(offers);
  std::ranges::fill(chosen, -1);
  for (std::size_t served = 0; served < ranks.size(); served += nics.size()) {
    std::vector<bool> is_taken(nics.size());
    for (const auto& [distance, rank, nic] : offers)
      if (chosen[rank] < 0 && !is_taken[nic]) {
        chosen[rank] = static_cast<int>(nic);
        is_taken[nic] = true;
      }
  }
  return chosen;
}

}  // namespace crosstalk
