#pragma once

#include "bench/checks/checkup_writer.hpp"
#include "bench/host/inventory.hpp"
#include "plan/transport_options.hpp"

namespace crosstalk {

/// The NIC's state, rate, addresses, MTU, PFC and PCIe link. Its state and rate are judged
/// beside other ports', in host_comparison.hpp.
void check_nic(const CheckupWriter& subject, const Nic& nic, const NicDetails& details);

/// Whether the NIC will do with a job's bytes what the job means it to.
void check_transport_options(const CheckupWriter& subject, const Nic& nic,
                             const NicDetails& details, const TransportOptions& options);

}  // namespace crosstalk
