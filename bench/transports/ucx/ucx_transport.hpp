#pragma once

#include "bench/transports/carrier.hpp"

namespace crosstalk {

/// Tagged messages through UCP, held to the rank's NIC. UCX chooses the protocol and the paths.
std::unique_ptr<Carrier> make_ucx_carrier(const Site& site);

}  // namespace crosstalk
