#pragma once

#include "bench/transports/transport.hpp"

namespace crosstalk {

/// NCCL's own collectives, each timed by CUDA events. NCCL chooses its NICs and algorithms.
std::unique_ptr<Transport> make_nccl_transport(const RankContext& context);

/// Such as "2.28.9". Refuses where NCCL cannot be loaded.
std::string nccl_version();

}  // namespace crosstalk
