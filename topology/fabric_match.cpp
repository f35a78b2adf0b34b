#include "topology/fabric_match.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

class Matcher {
 public:
  explicit Matcher(const Fabric& fabric) : fabric_(fabric) {
    for (const Fabric::Host& host : fabric.hosts) hosts_.add(host.name);
    for (int nic = 0; nic < fabric.nic_count(); ++nic)
      if (fabric.nics[nic].guid != 0) nics_[fabric.nics[nic].guid].push_back(nic);
    for (int nic = 0; nic < fabric.nic_count(); ++nic)
      if (fabric.nics[nic].port_guid != 0) nics_.try_emplace(fabric.nics[nic].port_guid, 1, nic);
  }

  /// The NICs of the ranks of one launched host.
  [[nodiscard]] std::vector<int> match(const std::vector<const LaunchedRank*>& ranks) const {
    std::vector<std::string> devices;
    for (const LaunchedRank* rank : ranks)
      if (std::ranges::count(devices, rank->device) == 0) devices.push_back(rank->device);
    std::vector<int> nics;
    for (const LaunchedRank* rank : ranks) {
      int nic = by_identity(*rank);
      if (nic < 0 && rank->device.empty())
        nic = spread_evenly(*rank, std::ssize(nics), std::ssize(ranks));
      if (nic < 0) nic = by_order(*rank, devices);
      nics.push_back(nic);
    }
    separate_devices(ranks, devices, nics);
    return nics;
  }

 private:
  [[nodiscard]] const Fabric::Host& host_named(const std::string& name) const {
    const std::vector<int> found = hosts_.find(name);
    if (found.empty())
      throw InputError(
          "the fabric has no host {} (its first is {}); launch on its hosts, or name a generator's "
          "hosts with names=HOSTLIST",
          name, fabric_.hosts.front().name);
    if (found.size() > 1)
      throw InputError("{} matches both {} and {} in the fabric; launch with full host names", name,
                       fabric_.hosts[found[0]].name, fabric_.hosts[found[1]].name);
    return fabric_.hosts[found.front()];
  }

  [[nodiscard]] bool is_port_of(const LaunchedRank& rank, int nic) const {
    const auto parts = split(rank.device, ':');
    return parts.size() == 1 || fabric_.nics[nic].port == 0 ||
           to_integer(parts.back()) == fabric_.nics[nic].port;
  }

  [[nodiscard]] int by_guid(const LaunchedRank& rank) const {
    const auto found = nics_.find(rank.guid);
    if (found == nics_.end()) return -1;
    for (const int nic : found->second)
      if (is_port_of(rank, nic)) return nic;
    return -1;
  }

  [[nodiscard]] int by_device(const LaunchedRank& rank) const {
    const Fabric::Host& host = host_named(rank.host);
    for (int nic = host.first_nic; nic < host.first_nic + host.nic_count; ++nic)
      if (!rank.device.empty() && fabric_.nics[nic].device == split(rank.device, ':').front() &&
          is_port_of(rank, nic))
        return nic;
    return -1;
  }

  [[nodiscard]] int by_identity(const LaunchedRank& rank) const {
    const int nic = by_guid(rank);
    return nic >= 0 ? nic : by_device(rank);
  }

  /// A device that the file does not name may fall on the NIC of one that it does, and only one of
  /// the two would be tested. The file's names are then not the host's, as where a plan numbers the
  /// adapters from mlx5_0 and the host has others in between.
  void separate_devices(const std::vector<const LaunchedRank*>& ranks,
                        const std::vector<std::string>& devices, std::vector<int>& nics) const {
    std::map<int, const LaunchedRank*> owners;
    for (const LaunchedRank* rank : ranks)
      if (const int nic = by_identity(*rank); nic >= 0) owners.emplace(nic, rank);
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      const LaunchedRank& rank = *ranks[i];
      if (rank.device.empty() || by_identity(rank) >= 0 || !owners.contains(nics[i])) continue;
      if (std::ssize(devices) != host_named(rank.host).nic_count ||
          std::ranges::any_of(ranks, [&](const LaunchedRank* each) { return by_guid(*each) >= 0; }))
        throw InputError(
            "the fabric has no {} on {}, and the NIC in its place is {}; name the devices in the "
            "fabric file as the host does, or choose with --nic",
            rank.device, rank.host, owners.at(nics[i])->device);
      std::ranges::transform(ranks, nics.begin(),
                             [&](const LaunchedRank* each) { return by_order(*each, devices); });
      return;
    }
  }

  [[nodiscard]] int spread_evenly(const LaunchedRank& rank, std::int64_t place,
                                  std::int64_t ranks) const {
    const Fabric::Host& host = host_named(rank.host);
    return host.first_nic +
           static_cast<int>(ranks <= host.nic_count ? place : place * host.nic_count / ranks);
  }

  [[nodiscard]] int by_order(const LaunchedRank& rank,
                             const std::vector<std::string>& devices) const {
    const Fabric::Host& host = host_named(rank.host);
    if (std::ssize(devices) > host.nic_count)
      throw InputError(
          "the ranks of {} use {} ({}), but it has {} in the fabric; add nics={} to the fabric, or "
          "choose with --nic",
          rank.host, counted(std::ssize(devices), "NIC"), join(devices), host.nic_count,
          devices.size());
    return host.first_nic +
           static_cast<int>(std::ranges::find(devices, rank.device) - devices.begin());
  }

  const Fabric& fabric_;
  HostIndex hosts_;
  std::unordered_map<std::uint64_t, std::vector<int>> nics_;
};

}  // namespace

std::vector<int> match_ranks(const Fabric& fabric, std::span<const LaunchedRank> ranks) {
  std::map<std::string_view, std::vector<const LaunchedRank*>> by_host;
  for (const LaunchedRank& rank : ranks) by_host[rank.host].push_back(&rank);
  if (fabric.hosts.empty()) throw InputError("the fabric has no hosts");
  const Matcher matcher(fabric);
  std::vector<int> nics(ranks.size());
  for (const auto& [host, own] : by_host) {
    const std::vector<int> matched = matcher.match(own);
    for (std::size_t i = 0; i < own.size(); ++i) nics[own[i] - ranks.data()] = matched[i];
  }
  return nics;
}

bool drop_stale_tables(Fabric& fabric, std::span<const LaunchedRank> ranks,
                       std::span<const int> nics) {
  if (!fabric.has_exact_routes() || fabric.routes_by_destination) return false;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const int dumped = fabric.nics[nics[rank]].lid;
    if (ranks[rank].lid == 0 || ranks[rank].lid == dumped) continue;
    for (Fabric::Switch& each : fabric.switches) each.port_by_lid.clear();
    fabric.notes.push_back(fmt::format(
        "The forwarding tables are not used, because {} has LID {} now and {} in the fabric's "
        "files. Dump the topology and the tables again.",
        fabric.node_name(nics[rank]), ranks[rank].lid, dumped));
    return true;
  }
  return false;
}

}  // namespace crosstalk
