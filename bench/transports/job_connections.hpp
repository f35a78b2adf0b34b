#pragma once

#include "bench/transports/transport.hpp"

namespace crosstalk {

/// Whether the job's ranks on one host reach each other through shared memory. On a single host
/// a transport other than shm can only have been named to be used, so it carries everything.
bool shares_memory(const RankContext& context, const Job& job);
/// Whether any of the job's bytes are left for its own transport.
bool needs_transport(const RankContext& context, const Job& job);

/// Collective over the job. Shared memory for the channels that can use it, and `transport`, which
/// is null unless it is needed, for the rest.
std::unique_ptr<Connections> open_job_connections(const ConnectionSetup& setup,
                                                  Transport* transport);

/// `setup` with only the channels that are the transport's.
ConnectionSetup off_host_part(const ConnectionSetup& setup);

}  // namespace crosstalk
