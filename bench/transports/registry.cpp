#include "bench/transports/registry.hpp"

#include <array>

#include "bench/transports/mpi_transport.hpp"
#include "bench/transports/tcp_transport.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

constexpr auto kinds = std::to_array<TransportKind>({
    {{.name = "mpi"}, [](const Nic&) {}, open_mpi_transport},
    {{.name = "tcp", .owns_flows = true, .sets_traffic_class = true},
     check_tcp_nic,
     open_tcp_transport},
});

}  // namespace

std::string TransportSetup::describe(int peer) const {
  const int rank = job.ranks[peer];
  return fmt::format("rank {} on {}", rank, cluster.hosts[cluster.host_of_rank[rank]]);
}

const TransportKind& find_transport(std::string_view name) {
  for (const TransportKind& kind : kinds)
    if (kind.traits.name == name) return kind;
  throw RunError("there is no transport {}", name);
}

void offer_transports(Cluster& cluster, bool has_rdma) {
  for (const TransportKind& kind : kinds) cluster.transports.push_back(kind.traits);
  cluster.automatic_transport = has_rdma ? "mpi" : "tcp";
  cluster.automatic_transport_reason =
      has_rdma ? "there are RDMA devices, which MPI can use and tcp cannot"
               : "no host has an RDMA device";
}

}  // namespace crosstalk
