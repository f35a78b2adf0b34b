#pragma once

#include <infiniband/verbs.h>

#include <optional>

#include "bench/host/rdma_ports.hpp"
#include "probing/flow_entropy.hpp"

namespace crosstalk {

/// How a port is reached. It is plain bytes.
struct PortAddress {
  Gid::Address gid{};
  std::uint16_t lid = 0;
  std::uint8_t lmc = 0;
  bool is_ethernet = false;
};

struct LocalPort {
  PortAddress address;
  int number = 1;
  int gid_index = 0;
  bool requires_grh = false;  ///< as an InfiniBand VF does
};

struct FlowEntropy {
  Seed trial;
  FlowKey key;
  int index = 0;
};

/// The route of one QP. Its `entropy` gives the flow label on RoCE and the path bits on InfiniBand,
/// unless the paths are `native`.
ibv_ah_attr address_vector(const LocalPort& own, const PortAddress& remote,
                           const TransportOptions& options, const FlowEntropy& entropy);

}  // namespace crosstalk
