#pragma once

#include "model/link_loads.hpp"
#include "plan/cluster.hpp"
#include "plan/flows.hpp"

namespace crosstalk {

/// Adds each flow of some of a job's traffic to the links of `path_of(key)`.
template <class PathOf>
void add_along_paths(LoadSum& sum, const Job& job, const PlacedDemand& traffic, PathOf path_of) {
  const int flows = job.transport.flows;
  const auto add_pair = [&](int sender, int receiver, Bytes bytes) {
    for (int flow = 0; flow < flows; ++flow)
      for (const LinkDirection direction :
           path_of(FlowKey{job.ranks[sender], job.ranks[receiver], flow}))
        sum.add(direction, static_cast<double>(bytes) / flows, bytes);
  };
  traffic.for_each_bundle([&](const Bundle& bundle, const std::vector<int>& /*sources*/) {
    for (const int sender : bundle.senders)
      for (const int receiver : bundle.receivers)
        if (traffic.locations[sender].host != traffic.locations[receiver].host)
          add_pair(sender, receiver, bundle.bytes);
  });
}

/// What ECMP might make of a job's traffic in one trial, at any size.
class HashDraws {
 public:
  /// The cluster, which has a fabric, must outlive it.
  explicit HashDraws(const Cluster& cluster);

  Path path_of(FlowKey key, Seed draw);
  /// Hashes every flow.
  LinkLoads by_flow(const Job& job, const PlacedDemand& traffic, Seed draw);
  /// Draws the number of flows on each link, about its load under an `even` spread. That takes the
  /// links for independent, which matters less the more flows there are.
  [[nodiscard]] LinkLoads by_link(const Job& job, LinkLoads even, Seed draw) const;

 private:
  const Cluster& cluster_;
  Routes routes_;
  LoadSum sum_;
  std::vector<int> uplinks_;  ///< of each node
};

}  // namespace crosstalk
