#pragma once

#include "bench/bootstrap/clock_sync.hpp"
#include "bench/setup/rank_resources.hpp"
#include "plan/forecast.hpp"

namespace crosstalk {

/// Collective. Finds what expected times depend on: the NIC's packet sizes, and the rate at which
/// each job's ranks can send to the others of their host.
///
/// That rate is measured by an all-to-all inside each host, all hosts at once, with the job's own
/// transport and memory; the slowest host's counts. It is not measured on a single host, or with
/// one rank to a host.
Conditions measure_conditions(const RankContext& context, const Plan& plan,
                              const RankResources& resources, const ClockSync& clock);

}  // namespace crosstalk
