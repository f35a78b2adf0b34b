#include "support/exact_hashing.hpp"

#include "plan/forecast.hpp"
#include "support/simulated_cluster.hpp"

namespace crosstalk {

HashingCheck check_hashing(const std::string& fabric, const std::string& job, int draws) {
  const Cluster cluster = SimulatedCluster(fabric).view;
  Inputs inputs;
  const Plan plan = make_plan({.jobs = {job}}, cluster, inputs);
  const Job& planned = plan.arms[0].jobs[0];
  const ExpectedTimes times = forecast(plan, cluster, {}).arms[0].jobs[0].expected.value();
  const Demand demand = planned.pattern->demand(planned.workload);
  const int flows = planned.transport.flows;
  Routes routes(*cluster.fabric);
  double busiest = 0;
  for (int draw = 0; draw < draws; ++draw) {
    std::vector<double> bytes(2 * cluster.fabric->links.size());
    std::uint64_t hashed = 0;
    for (const Traffic& traffic : demand)
      traffic.for_each_pair([&](int sender, int receiver) {
        const int from = planned.ranks[sender];
        const int to = planned.ranks[receiver];
        for (int flow = 0; flow < flows && cluster.host_of_rank[from] != cluster.host_of_rank[to];
             ++flow)
          for (const LinkDirection direction :
               routes.path(cluster.nic_of_rank[from], cluster.nic_of_rank[to],
                           Seed(draw).with("exact").with(++hashed)))
            bytes[direction.index()] += static_cast<double>(traffic.bytes) / flows;
      });
    busiest += std::ranges::max(bytes) / draws;
  }
  return {times.wire_s, busiest / cluster.link_rate->bytes_per_second() / times.payload_share};
}

}  // namespace crosstalk
