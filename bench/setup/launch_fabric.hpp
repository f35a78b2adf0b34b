#pragma once

#include "bench/setup/rank_report.hpp"
#include "topology/fabric.hpp"

namespace crosstalk {

/// `view` with each rank on its NIC of `fabric`, and with notes on the match.
ClusterView placed_in_fabric(ClusterView view, const std::vector<RankReport>& reports,
                             Fabric fabric);

}  // namespace crosstalk
