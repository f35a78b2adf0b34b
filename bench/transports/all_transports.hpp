#pragma once

#include <vector>

#include "plan/transport_options.hpp"

namespace crosstalk {

/// Whether or not they are built in, so that any build can plan for any cluster.
std::vector<TransportTraits> all_transports();

}  // namespace crosstalk
