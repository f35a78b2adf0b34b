#pragma once

#include <memory>

#include "bench/transports/nccl/library.hpp"
#include "bench/transports/transport.hpp"

namespace crosstalk {

using NcclCommunicator = std::shared_ptr<ncclComm>;

/// Refuses a traffic class that the loaded NCCL would not use.
void check_nccl_class(const TransportOptions& options, const Nic& nic);

/// Collective over the job. It has `setup.library_start` to connect.
NcclCommunicator connect_nccl(const ConnectionSetup& setup);

}  // namespace crosstalk
