#pragma once

#include "analysis/simulation/ns3_network.hpp"

namespace crosstalk {

/// The simulator sets its routes up before this, and its own examples begin here.
inline constexpr double ns3_start_s = 2;

/// All that ns-3's RDMA model reads but flow.txt: the topology, and PFC's and DCQCN's settings.
void write_ns3_settings(CaseExport& out, const Ns3Network& network);

}  // namespace crosstalk
