#include "placement/footprint.hpp"

#include <map>
#include <unordered_map>

namespace crosstalk {
namespace {

class FootprintCounter {
 public:
  explicit FootprintCounter(const std::vector<Location>& locations)
      : at_(locations), sent_in_host_(at_.size()), received_in_host_(at_.size()) {
    std::map<std::pair<int, int>, int> numbers;
    for (const Location& location : at_)
      host_and_leaf_.push_back(
          numbers.try_emplace({location.host, location.leaf}, numbers.size()).first->second);
  }

  void add(const Bundle& bundle, const std::vector<int>& sources) {
    const auto unit = [&](int Location::*field) {
      return [this, field](int position) { return at_[position].*field; };
    };
    const auto add_to = [&](Crossing& crossing, std::int64_t hops) {
      crossing.hops += hops;
      crossing.bytes += hops * bundle.bytes;
    };
    const std::int64_t pairs = std::ssize(bundle.senders) * std::ssize(bundle.receivers);
    const std::int64_t between_hosts = pairs - pairs_within(bundle, unit(&Location::host));
    add_to(footprint_.host, between_hosts);
    add_to(footprint_.leaf,
           between_hosts - pairs_within(bundle, unit(&Location::leaf)) +
               pairs_within(bundle, [&](int position) { return host_and_leaf_[position]; }));
    add_to(footprint_.pod, pairs - pairs_within(bundle, unit(&Location::pod)));
    add_to_ranks(bundle, sources);
  }

  Footprint finish() {
    for (std::size_t position = 0; position < at_.size(); ++position)
      footprint_.busiest_in_host = std::max(
          {footprint_.busiest_in_host, sent_in_host_[position], received_in_host_[position]});
    for (const auto& nic : sent_by_nic_)
      footprint_.busiest_nic = std::max(footprint_.busiest_nic, nic.second);
    footprint_.busiest_direction = footprint_.busiest_nic;
    for (const auto& nic : received_by_nic_)
      footprint_.busiest_direction = std::max(footprint_.busiest_direction, nic.second);
    footprint_.nics_loaded = static_cast<int>(sent_by_nic_.size());
    return footprint_;
  }

 private:
  template <class Key>
  std::int64_t pairs_within(const Bundle& bundle, Key key) {
    tally_.count(bundle.receivers, key);
    std::int64_t pairs = 0;
    for (const int sender : bundle.senders) pairs += tally_[key(sender)];
    return pairs;
  }

  void add_to_ranks(const Bundle& bundle, const std::vector<int>& sources) {
    const auto host_of = [&](int position) { return at_[position].host; };
    const auto is_in = [](const std::vector<int>& rising, int position) {
      return std::ranges::binary_search(rising, position) ? 1 : 0;
    };
    tally_.count(bundle.receivers, host_of);
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const int source = sources[i];
      const std::int64_t local = tally_[host_of(source)];
      const Bytes leaving = (std::ssize(bundle.receivers) - local) * bundle.bytes;
      sent_in_host_[source] += (local - is_in(bundle.receivers, source)) * bundle.bytes;
      if (leaving > 0) sent_by_nic_[at_[bundle.senders[i]].nic] += leaving;
      if (bundle.senders[i] == source) continue;
      footprint_.forwarded += leaving;
      sent_in_host_[source] += leaving;
      received_in_host_[bundle.senders[i]] += leaving;
    }
    tally_.count(sources, host_of);
    for (const int receiver : bundle.receivers) {
      const std::int64_t local = tally_[host_of(receiver)];
      received_in_host_[receiver] += (local - is_in(sources, receiver)) * bundle.bytes;
      received_by_nic_[at_[receiver].nic] += (std::ssize(sources) - local) * bundle.bytes;
    }
  }

  const std::vector<Location>& at_;
  std::vector<int> host_and_leaf_;  ///< equal for positions that share both
  std::vector<Bytes> sent_in_host_;
  std::vector<Bytes> received_in_host_;
  std::map<int, Bytes> sent_by_nic_;
  std::unordered_map<int, Bytes> received_by_nic_;
  Tally tally_;
  Footprint footprint_;
};

}  // namespace

Footprint footprint_of(const PlacedDemand& job) {
  FootprintCounter counter(job.locations);
  job.for_each_bundle(
      [&](const Bundle& bundle, const std::vector<int>& sources) { counter.add(bundle, sources); });
  return counter.finish();
}

}  // namespace crosstalk
