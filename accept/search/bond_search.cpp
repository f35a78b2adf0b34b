#include "accept/search/bond_search.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/stats/statistics.hpp"

namespace crosstalk {
namespace {

constexpr int bond_strikes = 3;

/// The member that carried nearly all of a stream. Nothing where none did, as when a bond sprays
/// packets, or where the counters saw less than the stream and so must have seen something else.
std::optional<int> carrier_of(const std::vector<BondMember>& before,
                              const std::vector<BondMember>& after, bool sends, double payload) {
  constexpr double least_bytes = 4096;  // more than LACP and LLDP send meanwhile
  if (before.empty()) return 0;
  if (before.size() != after.size()) return std::nullopt;
  const auto counter = sends ? &BondMember::bytes_out : &BondMember::bytes_in;
  std::vector<double> moved;
  double total = 0;
  for (std::size_t member = 0; member < before.size(); ++member) {
    const auto &first = before[member].*counter, &last = after[member].*counter;
    if (!first || !last || last < first) return std::nullopt;
    total += moved.emplace_back(static_cast<double>(*last - *first));
  }
  const auto most = std::ranges::max_element(moved);
  if (*most < std::max({0.75 * total, payload / 2, least_bytes})) return std::nullopt;
  return static_cast<int>(most - moved.begin());
}

}  // namespace

std::optional<Rate> fastest_member(const std::vector<BondMember>& members) {
  std::optional<Rate> fastest;
  for (const BondMember& member : members) fastest = std::max(fastest, member.rate);
  return fastest;
}

BondSearch::BondSearch(const StageInput& input, const std::vector<int>& ranks,
                       std::vector<std::vector<BondMember>> bonds, StageResult& result)
    : input_(input), result_(result), bonds_(std::move(bonds)) {
  std::map<int, std::vector<int>> rails;
  for (const int rank : ranks) rails[input.earlier.reach->locations[rank].rail].push_back(rank);
  for (const auto& [number, rail] : rails)
    for (int place = 0; place < std::ssize(rail); ++place) {
      if (bonds_[rail[place]].empty()) continue;
      std::vector<int>& partners = partners_[rail[place]];
      const int onward = place % 2 == 0 ? 1 : -1;  // so that first choices are mutual
      for (const int step : {onward, -onward, 2 * onward, -2 * onward})
        if (place + step >= 0 && place + step < std::ssize(rail))
          partners.push_back(rail[place + step]);
    }
}

std::vector<CableEnd> BondSearch::ends_of(int rank, bool sends) const {
  std::vector<CableEnd> ends;
  for (int member = 0; member < std::ssize(bonds_[rank]); ++member)
    if (!bonds_[rank][member].is_standby) ends.push_back({rank, member, sends});
  return ends;
}

std::vector<const BondSearch::Stream*> BondSearch::streams_through(CableEnd end) const {
  std::vector<const Stream*> found;
  if (through_.contains(end))
    for (const std::size_t stream : through_.at(end)) found.push_back(&streams_[stream]);
  return found;
}

bool BondSearch::is_cleared(const std::optional<CableEnd>& end) const {
  return end && best_shares_.contains(*end) && best_shares_.at(*end) > 0 &&
         best_shares_.at(*end) >= input_.context.limits().min_bandwidth * usual_share_;
}

bool BondSearch::is_suspect(CableEnd end) const {
  return through_.contains(end) && !is_cleared(end) &&
         std::ranges::any_of(ends_of(end.rank, end.sends),
                             [&](CableEnd other) { return is_cleared(other); });
}

bool BondSearch::is_confirmed(CableEnd end) const {
  const auto streams = streams_through(end);
  return is_suspect(end) && std::ssize(streams) >= bond_strikes &&
         (has_too_many_suspects_ || std::ranges::any_of(streams, &Stream::was_alone));
}

/// A fair hash misses a member so often once in a billion times.
int BondSearch::most_tries(int rank) const {
  const auto members = static_cast<double>(std::max<std::size_t>(bonds_[rank].size(), 2));
  return static_cast<int>(std::ceil(std::log(1e-9) / std::log(1 - 1 / members)));
}

bool BondSearch::is_avoided(CableEnd end) const {
  std::ptrdiff_t elsewhere = 0;
  for (const CableEnd other : ends_of(end.rank, end.sends))
    elsewhere += std::ssize(streams_through(other));
  return !through_.contains(end) && 4 * elsewhere >= std::ptrdiff_t{3} * most_tries(end.rank);
}

/// A slow stream says little while the cable at its other end may be the slow one.
bool BondSearch::has_evidence(CableEnd end, int partner) const {
  constexpr int enough_in_doubt = 6;
  int in_doubt = 0;
  for (const Stream* stream : streams_through(end)) {
    if ((end.sends ? stream->pair.destination : stream->pair.source) != partner) continue;
    if (is_cleared(stream->far_from(end)) || ++in_doubt == enough_in_doubt) return true;
  }
  return false;
}

/// It changes partners now and then, since a partner's fault can hide a cable.
std::vector<int> BondSearch::wanted_partners(Side side) const {
  constexpr int tries_in_a_row = 3;
  std::map<int, int> tries = tries_.contains(side) ? tries_.at(side) : std::map<int, int>{};
  int total = 0;
  for (const auto& entry : tries) total += entry.second;
  if (total >= most_tries(side.first)) return {};
  std::vector<int> partners = partners_.at(side.first);
  const std::vector<CableEnd> ends = ends_of(side.first, side.second);
  std::erase_if(partners, [&](int partner) {
    return std::ranges::all_of(ends, [&](CableEnd end) {
      return is_cleared(end) ||
             (has_evidence(end, partner) && std::ssize(through_.at(end)) >= bond_strikes);
    });
  });
  std::ranges::stable_sort(partners, {},
                           [&](int partner) { return tries[partner] / tries_in_a_row; });
  return partners;
}

/// A NIC has one stream at a time, so that its counters show only that one and its ACKs.
std::vector<BondSearch::Stream> BondSearch::next_round() const {
  std::vector<Stream> round;
  std::set<int> busy;
  for (const auto& entry : partners_)
    for (const bool sends : {result_.rounds % 2 == 0, result_.rounds % 2 != 0}) {
      const int rank = entry.first;
      for (const int partner : wanted_partners({rank, sends})) {
        if (busy.contains(rank) || busy.contains(partner)) continue;
        busy.insert({rank, partner});
        round.push_back(
            {sends ? RankPair{rank, partner} : RankPair{partner, rank}, result_.rounds});
      }
    }
  return round;
}

void BondSearch::note(const Stream& stream) {
  ++tries_[{stream.pair.source, true}][stream.pair.destination];
  ++tries_[{stream.pair.destination, false}][stream.pair.source];
  for (const auto& end : {stream.from, stream.to})
    if (end) {
      through_[*end].push_back(streams_.size());
      best_shares_[*end] = std::max(best_shares_[*end], stream.share());
    }
  streams_.push_back(stream);
  PairRow& row = result_.pairs.emplace_back(
      PairRow{result_.rounds, stream.pair.source, stream.pair.destination, "bond"});
  if (stream.line_rate_bps > 1) row.line_rate_bps = stream.line_rate_bps;
  if (stream.reading.value)
    row.rate_bps = stream.reading.value->bits_per_second;
  else
    row.error = stream.reading.error;
}

bool BondSearch::measure(std::vector<Stream> round) {
  if (!input_.has_time_for("some cables of bonds", result_)) return false;
  std::vector<RankPair> pairs;
  EntropyIndices entropy_indices;
  for (const Stream& stream : round) {
    const auto [source, destination] = pairs.emplace_back(stream.pair);
    entropy_indices[{source, destination, 0}] = stream.entropy_index;
    entropy_indices[{destination, source, 0}] = stream.entropy_index;
  }
  Prober& fabric = input_.prober.fabric();
  const auto readings = fabric.stream(pairs, entropy_indices, link_test_timing);
  const auto after = fabric.read_bonds();
  const auto cable_rate = [&](int rank) {
    return fastest_member(bonds_[rank]).value_or(input_.context.host_rate().value_or(Rate{1}));
  };
  for (std::size_t i = 0; i < round.size(); ++i) {
    Stream& stream = round[i];
    stream.reading = readings[i];
    stream.was_alone = round.size() == 1;
    stream.line_rate_bps =
        std::min(cable_rate(pairs[i].source), cable_rate(pairs[i].destination)).bits_per_second;
    const double payload =
        readings[i].value.value_or(Rate{}).bytes_per_second() * seconds(link_test_timing.window);
    const auto end_at = [&](int rank, bool sends) -> std::optional<CableEnd> {
      const auto member = carrier_of(bonds_[rank], after[rank], sends, payload);
      return member ? std::optional(CableEnd{rank, *member, sends}) : std::nullopt;
    };
    stream.from = end_at(pairs[i].source, true);
    stream.to = end_at(pairs[i].destination, false);
    note(stream);
  }
  ++result_.rounds;
  // Only the counters move on, so that a member keeps its number and its rate should it go down.
  for (std::size_t rank = 0; rank < after.size(); ++rank)
    for (std::size_t i = 0; i < std::min(bonds_[rank].size(), after[rank].size()); ++i) {
      bonds_[rank][i].bytes_in = after[rank][i].bytes_in;
      bonds_[rank][i].bytes_out = after[rank][i].bytes_out;
    }
  // Above the median, since one slow cable is in half of a small cluster's streams.
  std::vector<double> shares;
  shares.reserve(best_shares_.size());
  for (const auto& entry : best_shares_) shares.push_back(entry.second);
  if (!shares.empty()) usual_share_ = upper_quartile(shares);
  return true;
}

/// The same entropy leads to the same cables again.
bool BondSearch::retest_alone() {
  constexpr std::size_t most_suspects = 64;
  std::vector<CableEnd> suspects;
  for (const auto& entry : through_)
    if (is_suspect(entry.first)) suspects.push_back(entry.first);
  has_too_many_suspects_ = suspects.size() > most_suspects;
  if (has_too_many_suspects_) return true;
  for (const CableEnd end : suspects)
    for (int retest = 0; retest < bond_strikes && is_suspect(end); ++retest) {
      std::vector<const Stream*> slow = streams_through(end);
      const auto doubtful = std::ranges::stable_partition(
          slow, [&](const Stream* stream) { return is_cleared(stream->far_from(end)); });
      const std::ptrdiff_t sure = doubtful.begin() - slow.begin();
      const Stream& again = *slow[retest % (sure > 0 ? sure : std::ssize(slow))];
      if (!measure({{again.pair, again.entropy_index}})) return false;
    }
  return true;
}

bool BondSearch::run() {
  for (auto round = next_round(); !round.empty(); round = next_round())
    if (!measure(std::move(round))) return false;
  return retest_alone();
}

}  // namespace crosstalk
