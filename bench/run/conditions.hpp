#pragma once

#include "bench/bootstrap/clock_sync.hpp"
#include "bench/setup/rank_resources.hpp"
#include "plan/forecast.hpp"

namespace crosstalk {

/// Collective. Finds what expected times depend on: the NIC's packet sizes, and the rate at which
/// each job's ranks can send to the others of their host.
///
/// That rate is measured by an all-to-all inside each host, all hosts at once, with the job's own
/// transport and memory; the slowest host's counts. It is measured only where it is needed, which
/// is with a fabric or with routing by rail.
Conditions measure_conditions(const RankContext& context, const Plan& plan,
                              const RankResources& resources, const ClockSync& clock);

}  // namespace crosstalk
