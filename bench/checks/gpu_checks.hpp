#pragma once

#include <optional>

#include "bench/bootstrap/rank_context.hpp"
#include "bench/checks/checkup_writer.hpp"

namespace crosstalk {

/// The host's GPUs, their way to the NICs, and the NCCL that a job would load.
void check_gpus(const CheckupWriter& host, const HostInventory& inventory, const Gpu& gpu);

/// Tries this rank's GPU, unless a lower rank has it too: in exclusive mode only one could.
std::optional<GpuFault> try_own_gpu(const RankContext& context);

/// The same, as a fact or a finding.
void check_own_gpu(const CheckupWriter& host, const RankContext& context);

}  // namespace crosstalk
