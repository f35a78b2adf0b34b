#include "bench/transports/registry.hpp"

#include <array>

#include "bench/bootstrap/launch.hpp"
#include "bench/host/bonds.hpp"
#include "bench/host/rdma_rules.hpp"
#include "bench/transports/all_transports.hpp"
#include "bench/transports/mpi/mpi_transport.hpp"
#include "bench/transports/nccl/nccl_transport.hpp"
#include "bench/transports/tcp/tcp_transport.hpp"
#include "bench/transports/ucx/ucx_transport.hpp"
#include "bench/transports/verbs/verbs_transport.hpp"
#include "core/environment.hpp"
#include "core/error.hpp"
#include "core/files.hpp"

namespace crosstalk {
namespace {

using MakeTransport = std::unique_ptr<Transport> (*)(const RankContext&);

struct TransportKind {
  TransportTraits traits;
  MakeTransport make;  ///< null where it is not built in
  std::string_view needs;
};

/// Only a job that spans hosts asks for this.
std::unique_ptr<Transport> refuse_shm_between_hosts(const RankContext& /*context*/) {
  throw InputError("shm reaches only the ranks of one host, and this job spans several; use auto");
}

constexpr auto kinds = std::to_array<TransportKind>({
    {{.name = "verbs", .owns_flows = true, .sets_traffic_class = true, .has_rdma_settings = true},
     CROSSTALK_HAS_VERBS != 0 ? make_verbs_transport : nullptr,
     "rdma-core (libibverbs-dev)"},
    {{.name = "ucx", .sets_traffic_class = true, .has_rdma_settings = true},
     CROSSTALK_HAS_UCX != 0 ? make_ucx_transport : nullptr,
     "UCX (libucx-dev)"},
    {{.name = "mpi"}, make_mpi_transport},
    {{.name = "tcp", .owns_flows = true, .sets_traffic_class = true}, make_tcp_transport},
    {{.name = "shm"}, refuse_shm_between_hosts},
    {{.name = "nccl"}, CROSSTALK_HAS_NCCL != 0 ? make_nccl_transport : nullptr, "CUDA and NCCL"},
});

/// Rank 0's, since switches must see one class from all hosts.
TrafficClasses agree_on_classes(const RankContext& context) {
  TrafficClasses classes;
  all_or_none(context.world, [&] {
    if (context.world.is_first() && context.nic.rdma)
      classes = default_classes(context.nic.rdma->is_ethernet ? read_port_dcb(context.nic.name)
                                                              : std::nullopt);
  });
  context.world.broadcast_value(classes.traffic_class);
  context.world.broadcast_value(classes.service_level);
  return classes;
}

std::pair<std::string, std::string> choose_between_hosts(const RankContext& context) {
  const auto on_any_rank = [&](bool is_so) { return context.world.max(is_so ? 1 : 0) != 0; };
  if (on_any_rank(context.nic.rdma && !context.nic.rdma->has_rc))
    return {"mpi", "the NICs are of a kind (EFA or iWARP) that only MPI can drive"};
  if (on_any_rank(context.nic.rdma.has_value())) return {"verbs", "the NICs have RDMA"};
  if (!on_any_rank(!context.rdma_ports.empty())) return {"tcp", "no host has an RDMA device"};
  // Every port is dead. A run over the management network would pass for the fabric's.
  if (context.nic_was_chosen && context.cluster.hosts.size() > 1)
    return {"verbs", "the hosts have RDMA"};
  return {"tcp", "the NICs in use have no RDMA"};
}

}  // namespace

std::unique_ptr<Transport> make_transport(std::string_view name, const RankContext& context) {
  const auto name_of = [](const TransportKind& kind) { return kind.traits.name; };
  const TransportKind& kind = *std::ranges::find(kinds, name, name_of);
  if (kind.make == nullptr)
    throw InputError(
        "this program was built without {}; install that and build again, or use "
        "another transport",
        kind.needs);
  context.nic.require_working();
  return kind.make(context);
}

std::vector<TransportTraits> all_transports() {
  std::vector<TransportTraits> all(kinds.size());
  std::ranges::transform(kinds, all.begin(), &TransportKind::traits);
  return all;
}

void offer_transports(RankContext& context) {
  Cluster& cluster = context.cluster;
  const TrafficClasses classes = agree_on_classes(context);
  context.class_origin = classes.origin;
  cluster.classes = environment_value(classes_variable).value_or("");
  context.world.broadcast(cluster.classes);
  cluster.transports = all_transports();
  for (TransportTraits& traits : cluster.transports) {
    if (!traits.has_rdma_settings) continue;
    traits.default_traffic_class = classes.traffic_class;
    traits.default_service_level = classes.service_level;
  }
  const auto [transport, reason] = choose_between_hosts(context);
  cluster.automatic_transport = transport;
  cluster.automatic_transport_reason =
      cluster.hosts.size() > 1
          ? reason
          : fmt::format(
                "all ranks are on one host, where auto is shm, or {} for a job that sets "
                "its flows, paths or classes",
                transport);
}

std::optional<int> active_mtu(const RdmaPort& port) {
  try {
    if constexpr (CROSSTALK_HAS_VERBS != 0) return active_mtu_of(port);
  } catch (const InputError&) {
    return std::nullopt;  // whoever needs the device will say why it cannot be opened
  }
  return std::nullopt;
}

}  // namespace crosstalk
