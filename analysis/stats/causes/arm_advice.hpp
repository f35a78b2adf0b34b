#pragma once

#include "analysis/stats/summary.hpp"

namespace crosstalk {

/// Completes the cause of a job's slowdown with what the run's other arms show of its remedies.
void advise_from_arms(Finding& cause, const Summary& summary, const JobSummary& job);

}  // namespace crosstalk
