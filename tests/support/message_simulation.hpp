#pragma once

#include "plan/cluster.hpp"
#include "plan/plan.hpp"

namespace crosstalk {

struct LinkBehaviour {
  double payload_share = 1;
  double burst = 0;  ///< the bytes that an idle link passes at once, as a token bucket does
  /// Above 0, a link is one queue, shared by each flow's bytes in flight up to so many. Otherwise
  /// it is shared max-min.
  double window = 0;
};

/// Runs jobs' real schedules message by message for `length_s`, where the model keeps each job's
/// flows in step. Gives each job's mean iteration, in seconds.
std::vector<double> simulate_messages(const std::vector<Job>& jobs, const Cluster& cluster,
                                      LinkBehaviour links, double length_s);

}  // namespace crosstalk
