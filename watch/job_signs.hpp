#pragma once

#include "watch/alert_board.hpp"
#include "watch/job_meter.hpp"

namespace crosstalk {

/// Jobs that are paused, with those that were sending meanwhile, and jobs whose traffic has fallen.
std::vector<Sign> signs_in_jobs(const std::map<std::string, WatchedJob>& jobs);

}  // namespace crosstalk
