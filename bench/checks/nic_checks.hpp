#pragma once

#include "bench/checks/checkup_writer.hpp"
#include "bench/host/dcb.hpp"
#include "bench/host/nics.hpp"
#include "plan/transport_options.hpp"

namespace crosstalk {

/// What only a port's driver can tell.
struct DriverState {
  std::optional<int> mtu;
  std::optional<DcbState> dcb;
  std::string dcb_absent_because;
};
DriverState ask_driver(const Nic& nic);

/// The NIC's state, rate, addresses, MTU, PFC and PCIe link.
void check_nic(const CheckupWriter& subject, const Nic& nic, const DriverState& driver);

/// Which of its counters a run could record, and why not the others.
void check_counters_of(const CheckupWriter& subject, const Nic& nic);

/// Whether the NIC will do with a job's bytes what the job means it to.
void check_transport_options(const CheckupWriter& subject, const Nic& nic,
                             const DriverState& driver, const TransportOptions& options);

}  // namespace crosstalk
