#pragma once

#include <vector>

#include "bench/host/nics.hpp"
#include "probing/bond_member.hpp"

namespace crosstalk {

/// The members that can carry a NIC's traffic; none unless there are several. It waits until their
/// counters include all that has been sent.
std::vector<BondMember> read_bond_members(const Nic& nic, bool is_for_rdma);

}  // namespace crosstalk
