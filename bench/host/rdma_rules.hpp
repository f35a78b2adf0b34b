#pragma once

#include <optional>
#include <string>

#include "bench/host/dcb.hpp"
#include "bench/host/library_settings.hpp"
#include "bench/host/rdma_ports.hpp"
#include "core/random.hpp"

// What RDMA hardware makes of a connection's settings.
namespace crosstalk {

inline constexpr int roce_udp_port = 4791;
/// With 7, Soft-RoCE retries for ever.
inline constexpr int rdma_retries = 6;

/// A sender waits 4.096 µs × 2^this for an acknowledgement. Its retries outlast half of
/// `timeout`, to ride out a flap, and end within it, so that a cut link is named by its error.
/// They last 30 s at the most.
int ack_timeout_exponent(Duration timeout);

struct TrafficClasses {
  std::optional<int> traffic_class;
  std::optional<int> service_level;
  std::string origin;  ///< in words; empty where there are none

  void serialize(auto& archive) { archive(traffic_class, service_level, origin); }
};

/// For a job that sets neither: NCCL_IB_TC and NCCL_IB_SL, or else a priority that has PFC.
TrafficClasses default_classes(const LibrarySettings& settings, const std::optional<DcbState>& dcb);

/// The Ethernet priority that these classes travel on.
int priority_of(const DcbState& dcb, int traffic_class, int service_level);

/// "3,6", or "none".
std::string lossless_priorities(const DcbState& dcb);

/// Refuses a NIC that is no RDMA port, saying what this host has.
const RdmaPort& require_rdma_port(std::string_view transport, const std::optional<RdmaPort>& port,
                                  const std::vector<RdmaPort>& all_ports);

/// Refuses a buffer that the locked-memory limit will not let a NIC use.
void require_lockable(Bytes size);
/// "; locked memory is capped at ...", with the fix. Empty where it is not capped.
std::string locked_memory_advice();

}  // namespace crosstalk
