#pragma once

#include "bench/transports/nccl/nccl_connect.hpp"

namespace crosstalk {

/// One of NCCL's collectives, timed on the GPU. It keeps no reference to `setup`.
std::unique_ptr<Transfer> make_nccl_transfer(const ConnectionSetup& setup, NcclCommunicator comm,
                                             std::vector<FlowRow> flows = {});

}  // namespace crosstalk
