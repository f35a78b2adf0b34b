#pragma once

#include "bench/bootstrap/rank_context.hpp"
#include "bench/checks/checkup_writer.hpp"
#include "plan/transport_options.hpp"

namespace crosstalk {

/// The host's kernel, locked-memory limit and GPUs, and how a job would travel from it.
void check_host(const CheckupWriter& host, const RankContext& context,
                const TransportOptions& options);

/// The RDMA ports that no rank would take.
void check_unused_ports(Checkup& checkup, const RankContext& context);

/// What lies between this rank's GPU and its NIC.
void check_gpu_affinity(const CheckupWriter& nic, const RankContext& context);

}  // namespace crosstalk
