#include "bench/transports/registry.hpp"

#include <algorithm>

#include "bench/transports/all_transports.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {

using MakeTransport = std::unique_ptr<Transport>(const RankContext&);

// Each is in its transport's own file, which a unity build may put before this one.
// NOLINTBEGIN(readability-redundant-declaration)
MakeTransport make_verbs_transport, make_ucx_transport, make_mpi_transport, make_tcp_transport,
    make_nccl_transport;
// NOLINTEND(readability-redundant-declaration)

namespace {

/// Only a job that spans hosts asks for this.
std::unique_ptr<Transport> refuse_shm_between_hosts(const RankContext& /*context*/) {
  throw InputError("shm reaches only the ranks of one host, and this job spans several; use auto");
}

struct TransportKind {
  TransportTraits traits;
  MakeTransport* make;  ///< null where it is not built in
  std::string_view needs;
};

/// `auto` takes the first that suits the NICs.
const std::vector<TransportKind> transport_kinds{
    {{.name = "verbs",
      .protocol = Protocol::rdma,
      .owns_flows = true,
      .sets_traffic_class = true,
      .survives_dead_peer = true},
     CROSSTALK_HAS_VERBS != 0 ? make_verbs_transport : nullptr,
     "rdma-core (libibverbs-dev)"},
    {{.name = "ucx",
      .protocol = Protocol::rdma,
      .takes_steering = true,
      .sets_traffic_class = true,
      .must_drain = true},
     CROSSTALK_HAS_UCX != 0 ? make_ucx_transport : nullptr,
     "UCX (libucx-dev)"},
    {{.name = "mpi",
      .shares_control_network = true,
      .survives_dead_peer = true,
      .must_drain = true,
      .own_nic_choice = {{codes::mpi_chooses_nic, "UCX_NET_DEVICES"}}},
     make_mpi_transport},
    {{.name = "tcp",
      .protocol = Protocol::tcp,
      .owns_flows = true,
      .sets_traffic_class = true,
      .survives_dead_peer = true},
     make_tcp_transport},
    {{.name = "shm", .protocol = Protocol::memory}, refuse_shm_between_hosts},
    {{.name = "nccl",
      .takes_steering = true,
      .sets_traffic_class = true,
      .runs_schedules = false,
      .needs_gpu_memory = true,
      .own_nic_choice = {{codes::nccl_chooses_nic, "NCCL_IB_HCA"}}},
     CROSSTALK_HAS_NCCL != 0 ? make_nccl_transport : nullptr,
     "CUDA and NCCL"},
};

}  // namespace

std::unique_ptr<Transport> make_transport(const TransportTraits& traits,
                                          const RankContext& context) {
  const TransportKind& kind = *std::ranges::find(
      transport_kinds, traits.name, [](const TransportKind& each) { return each.traits.name; });
  if (kind.make == nullptr)
    throw InputError(
        "this program was built without {}; install that and build again, or use another transport",
        kind.needs);
  context.devices.nic.require_working();
  return kind.make(context);
}

std::vector<TransportTraits> all_transports() {
  std::vector<TransportTraits> all(transport_kinds.size());
  std::ranges::transform(transport_kinds, all.begin(), &TransportKind::traits);
  return all;
}

}  // namespace crosstalk
