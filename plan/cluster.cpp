#include "plan/cluster.hpp"

#include "core/error.hpp"
#include "topology/fabric.hpp"

namespace crosstalk {

void launch_on_every_nic(Cluster& cluster, std::shared_ptr<const Fabric> fabric) {
  if (fabric->hosts.empty())
    throw InputError("the fabric has only switches; name its hosts with hosts=LIST");
  for (const Fabric::Host& host : fabric->hosts) cluster.hosts.push_back(host.name);
  for (int nic = 0; nic < fabric->nic_count(); ++nic) {
    cluster.host_of_rank.push_back(fabric->nics[nic].host);
    cluster.nic_of_rank.push_back(nic);
  }
  cluster.link_rate = fabric->slowest_host_link();
  cluster.fabric = std::move(fabric);
}

}  // namespace crosstalk
