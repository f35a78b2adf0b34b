#include "placement/placed_demand.hpp"

namespace crosstalk {
namespace {

void list(RankSpan span, std::vector<int>& positions) {
  positions.clear();
  for (int index = 0; index < span.count; ++index) positions.push_back(span.at(index));
}

}  // namespace

void PlacedDemand::for_each_bundle(
    const std::function<void(const Bundle&, const std::vector<int>&)>& visit) const {
  Bundle bundle;
  std::vector<int> sources;
  std::vector<int> receivers;
  Tally receiving_rails;
  const auto rail_of = [&](int position) { return locations[position].rail; };
  for (const Traffic& traffic : demand) {
    if (traffic.bytes == 0) continue;
    bundle.bytes = traffic.bytes;
    list(traffic.senders, sources);
    list(traffic.receivers, receivers);
    if (rails == nullptr) {
      bundle.senders = sources;
      bundle.receivers = receivers;
      visit(bundle, sources);
      continue;
    }
    receiving_rails.count(receivers, rail_of);
    for (const int rail : receiving_rails.keys()) {
      bundle.receivers = receivers;
      std::erase_if(bundle.receivers, [&](int position) { return rail_of(position) != rail; });
      bundle.senders = sources;
      for (int& sender : bundle.senders) sender = rails->sender_on(rail, sender).value_or(sender);
      visit(bundle, sources);
    }
  }
}

}  // namespace crosstalk
