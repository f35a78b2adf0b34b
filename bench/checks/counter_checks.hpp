#pragma once

#include "bench/checks/checkup_writer.hpp"
#include "bench/host/nics.hpp"

namespace crosstalk {

/// Which of the NIC's counters a run could record, and what its link's error counters hold.
void check_counters_of(const CheckupWriter& subject, const Nic& nic);

}  // namespace crosstalk
