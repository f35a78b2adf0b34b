#include "placement/placements.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/text.hpp"

namespace crosstalk {
namespace {

using Ranks = std::vector<int>;

Ranks first(Ranks ranks, std::size_t count) {
  ranks.resize(std::min(ranks.size(), count));
  return ranks;
}

/// One from each list in turn.
Ranks interleave(const std::vector<Ranks>& lists) {
  std::vector<std::pair<std::size_t, int>> by_turn;
  for (const Ranks& list : lists)
    for (std::size_t turn = 0; turn < list.size(); ++turn) by_turn.emplace_back(turn, list[turn]);
  std::ranges::stable_sort(by_turn, {}, &std::pair<std::size_t, int>::first);
  Ranks ranks;
  ranks.reserve(by_turn.size());
  for (const auto& entry : by_turn) ranks.push_back(entry.second);
  return ranks;
}

Ranks packed(const FreeRanks& offer) {
  for (const auto unit : {&Location::rack, &Location::pod})
    for (Ranks& group : group_by(offer.free, offer.locations, unit))
      if (group.size() >= offer.wanted) return first(std::move(group), offer.wanted);
  return first(offer.free, offer.wanted);
}

Ranks spread(const FreeRanks& offer) {
  Ranks ranks;
  for (std::size_t index = 0; index < offer.wanted; ++index)
    ranks.push_back(offer.free[(2 * index + 1) * offer.free.size() / (2 * offer.wanted)]);
  return ranks;
}

Ranks scattered(const FreeRanks& offer) {
  std::vector<Ranks> pods;
  for (const Ranks& pod : group_by(offer.free, offer.locations, &Location::pod))
    pods.push_back(interleave(group_by(pod, offer.locations, &Location::rack)));
  return first(interleave(pods), offer.wanted);
}

Ranks at_random(const FreeRanks& offer) {
  Ranks ranks = offer.free;
  shuffle(ranks, offer.seed);
  return first(std::move(ranks), offer.wanted);
}

/// The lowest of the rails that have the most room.
Ranks on_one_rail(const FreeRanks& offer) {
  std::map<int, Ranks> rails;
  for (const int rank : offer.free) rails[offer.locations[rank].rail].push_back(rank);
  const auto room = [](const auto& rail) { return rail.second.size(); };
  return first(std::ranges::max_element(rails, {}, room)->second, offer.wanted);
}

Ranks in_half_racks(const FreeRanks& offer) {
  std::map<int, std::set<int>> hosts_of_rack;
  for (const Location& location : offer.locations)
    hosts_of_rack[location.rack].insert(location.host);
  Ranks ranks;
  for (const Ranks& rack : group_by(offer.free, offer.locations, &Location::rack)) {
    const std::size_t half = (hosts_of_rack[offer.locations[rack.front()].rack].size() + 1) / 2;
    const auto hosts = group_by(rack, offer.locations, &Location::host);
    for (std::size_t host = 0; host < std::min(half, hosts.size()); ++host)
      ranks.insert(ranks.end(), hosts[host].begin(), hosts[host].end());
  }
  return first(std::move(ranks), offer.wanted);
}

constexpr auto placements = std::to_array<Placement>({
    {"packed", packed},
    {"spread", spread},
    {"scattered", scattered, true},
    {"random", at_random},
    {"rail", on_one_rail, false, "on one rail"},
    {"fragmented", in_half_racks, true, "in half of each rack"},
    {"min-cut", packed},
});

}  // namespace

const Placement& find_placement(std::string_view name) {
  return find_named(placements, "placement", name);
}

}  // namespace crosstalk
