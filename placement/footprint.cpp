#include "placement/footprint.hpp"

#include <map>
#include <utility>

namespace crosstalk {

FootprintCounter::FootprintCounter(const std::vector<Location>& locations)
    : at_(locations), sent_in_host_(at_.size()), received_in_host_(at_.size()) {
  std::map<std::pair<int, int>, int> numbers;
  int nics = 0;
  for (const Location& location : at_) {
    host_and_leaf_.push_back(
        numbers.try_emplace({location.host, location.leaf}, numbers.size()).first->second);
    nics = std::max(nics, location.nic + 1);
  }
  sent_by_nic_.resize(nics);
  received_by_nic_.resize(nics);
}

template <class Key>
std::int64_t FootprintCounter::pairs_within(const Bundle& bundle, Key key) {
  tally_.count(bundle.receivers, key);
  std::int64_t pairs = 0;
  for (const int sender : bundle.senders) pairs += tally_[key(sender)];
  return pairs;
}

void FootprintCounter::add(const Bundle& bundle, const std::vector<int>& sources) {
  const auto unit = [&](int Location::*field) {
    return [this, field](int position) { return at_[position].*field; };
  };
  const auto add_hops = [&](Crossing& crossing, std::int64_t hops) {
    crossing.hops += hops;
    crossing.bytes += hops * bundle.bytes;
  };
  const std::int64_t pairs = std::ssize(bundle.senders) * std::ssize(bundle.receivers);
  const std::int64_t between_hosts = pairs - pairs_within(bundle, unit(&Location::host));
  add_hops(footprint_.host, between_hosts);
  add_hops(footprint_.leaf,
           between_hosts - pairs_within(bundle, unit(&Location::leaf)) +
               pairs_within(bundle, [&](int position) { return host_and_leaf_[position]; }));
  add_hops(footprint_.pod, pairs - pairs_within(bundle, unit(&Location::pod)));
  add_to_ranks(bundle, sources);
}

void FootprintCounter::add_to(std::vector<Bytes>& sums, int index, Bytes bytes, Bytes& most) {
  if (bytes == 0) return;
  if (sums[index] == 0) touched_.push_back(&sums[index]);
  most = std::max(most, sums[index] += bytes);
}

void FootprintCounter::add_to_ranks(const Bundle& bundle, const std::vector<int>& sources) {
  const auto host_of = [&](int position) { return at_[position].host; };
  const auto is_in = [](const std::vector<int>& rising, int position) {
    return std::ranges::binary_search(rising, position) ? 1 : 0;
  };
  Bytes& most_in_host = footprint_.busiest_in_host;
  tally_.count(bundle.receivers, host_of);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const int source = sources[i];
    const int nic = at_[bundle.senders[i]].nic;
    const std::int64_t local = tally_[host_of(source)];
    const Bytes leaving = (std::ssize(bundle.receivers) - local) * bundle.bytes;
    add_to(sent_in_host_, source, (local - is_in(bundle.receivers, source)) * bundle.bytes,
           most_in_host);
    if (leaving > 0 && sent_by_nic_[nic] == 0) ++footprint_.nics_loaded;
    add_to(sent_by_nic_, nic, leaving, footprint_.busiest_nic);
    if (bundle.senders[i] == source) continue;
    footprint_.forwarded += leaving;
    add_to(sent_in_host_, source, leaving, most_in_host);
    add_to(received_in_host_, bundle.senders[i], leaving, most_in_host);
  }
  tally_.count(sources, host_of);
  for (const int receiver : bundle.receivers) {
    const std::int64_t local = tally_[host_of(receiver)];
    add_to(received_in_host_, receiver, (local - is_in(sources, receiver)) * bundle.bytes,
           most_in_host);
    add_to(received_by_nic_, at_[receiver].nic, (std::ssize(sources) - local) * bundle.bytes,
           footprint_.busiest_direction);
  }
}

Footprint FootprintCounter::count(const PlacedDemand& job) {
  job.for_each_bundle(
      [&](const Bundle& bundle, const std::vector<int>& sources) { add(bundle, sources); });
  for (Bytes* sum : touched_) *sum = 0;
  touched_.clear();
  footprint_.busiest_direction = std::max(footprint_.busiest_direction, footprint_.busiest_nic);
  return std::exchange(footprint_, {});
}

Footprint footprint_of(const PlacedDemand& job) {
  return FootprintCounter(job.locations).count(job);
}

}  // namespace crosstalk
