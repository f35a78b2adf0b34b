#pragma once

#include "bench/transports/carrier.hpp"

namespace crosstalk {

/// Whether the job's ranks on one host reach each other through shared memory. On a single host
/// a transport other than shm can only have been named to be used, so it carries everything.
bool shares_memory(const Site& site, const Job& job);
/// Whether any of the job's bytes are left for its own transport.
bool needs_carrier(const Site& site, const Job& job);

/// Collective over the job. Shared memory for the channels that can use it, and `carrier`, which is
/// null unless it is needed, for the rest.
std::unique_ptr<Transport> open_job_transport(const TransportSetup& setup, Carrier* carrier);

/// `setup` with only the channels that are the carrier's.
TransportSetup carriers_share(const TransportSetup& setup);

}  // namespace crosstalk
