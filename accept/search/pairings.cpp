#include "accept/search/pairings.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace crosstalk {
namespace {

/// An odd one out is another in each round, and there are then at least three rounds.
std::vector<Pairing> halvings(std::vector<int> items) {
  const int count = static_cast<int>(items.size());
  std::vector<Pairing> rounds;
  for (int distance = count / 2; distance > 0 || (count > 1 && count % 2 == 1 && rounds.size() < 3);
       distance /= 2) {
    Pairing& round = rounds.emplace_back();
    for (int first = 0; first + 1 < count;) {
      const int half = std::clamp(distance, 1, (count - first) / 2);
      for (int i = first; i < first + half; ++i) round.push_back({items[i], items[i + half]});
      first += 2 * half;
    }
    if (count % 2 == 1) std::rotate(items.begin(), items.begin() + 1, items.end());
  }
  return rounds;
}

/// Halvings alone split four racks into two sides that meet only each other, so that faults on one
/// side would look the same as faults on the other.
Pairing mirrored(const std::vector<int>& items) {
  Pairing round(items.size() / 2);
  for (std::size_t i = 0; i < round.size(); ++i) round[i] = {items[i], items[items.size() - 1 - i]};
  return round;
}

}  // namespace

std::vector<Pairing> pairings_on_rails(std::span<const int> ranks,
                                       std::span<const Location> locations) {
  std::map<int, std::vector<int>> rails;
  for (const int rank : ranks) rails[locations[rank].rail].push_back(rank);
  std::vector<Pairing> all;
  for (const auto& rail : rails) {
    std::vector<Pairing> rounds = halvings(rail.second);
    if (rail.second.size() > 3) rounds.push_back(mirrored(rail.second));
    all.resize(std::max(all.size(), rounds.size()));
    for (std::size_t i = 0; i < rounds.size(); ++i)
      all[i].insert(all[i].end(), rounds[i].begin(), rounds[i].end());
  }
  return all;
}

std::vector<Pairing> pairings_across_rails(std::span<const int> ranks,
                                           std::span<const Location> locations) {
  const auto hosts = group_by(ranks, locations, &Location::host);
  std::vector<int> numbers(hosts.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::vector<Pairing> of_hosts = halvings(numbers);
  if (of_hosts.size() > 2) of_hosts.erase(of_hosts.begin() + 1, of_hosts.end() - 1);
  std::vector<Pairing> all;
  for (const Pairing& round : of_hosts) {
    Pairing pairs;
    for (const auto& [one, other] : round) {
      const std::size_t rails = std::min(hosts[one].size(), hosts[other].size());
      const std::size_t step = rails > 3 && !all.empty() ? 2 : 1;
      for (std::size_t rail = 0; rail < rails; ++rail)
        if (const RankPair pair{hosts[one][rail], hosts[other][(rail + step) % rails]};
            locations[pair.source].rail != locations[pair.destination].rail)
          pairs.push_back(pair);
    }
    if (!pairs.empty()) all.push_back(std::move(pairs));
  }
  return all;
}

std::vector<Pairing> all_pairings(std::span<const int> ranks, std::span<const Location> locations) {
  const int places = static_cast<int>(ranks.size() + ranks.size() % 2);
  std::vector<Pairing> all;
  // A round-robin tournament: one place stays, and the others turn.
  for (int round = 0; round < places - 1; ++round) {
    Pairing pairs;
    for (int i = 0; i < places / 2; ++i) {
      const int one = (round + i) % (places - 1);
      const int other = i == 0 ? places - 1 : (round + places - 1 - i) % (places - 1);
      if (other < std::ssize(ranks) && locations[ranks[one]].host != locations[ranks[other]].host)
        pairs.push_back({ranks[one], ranks[other]});
    }
    if (!pairs.empty()) all.push_back(std::move(pairs));
  }
  return all;
}

}  // namespace crosstalk
