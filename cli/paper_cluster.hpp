#pragma once

#include <string>

#include "plan/cluster.hpp"

namespace crosstalk {

/// A launch on every NIC of the fabric that is described, or else that the environment names.
Cluster cluster_on(std::string description);

}  // namespace crosstalk
