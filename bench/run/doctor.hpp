#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/bootstrap/same_arguments.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"

namespace crosstalk {

struct DoctorRequest {
  std::string nics;
  std::string control_nic;
  std::vector<std::string> sets;  ///< the settings that a run would have
  LaunchArguments arguments;
};

/// Checks this host, or all of a launch's, without any traffic. Rank 0 gives `show` the result.
ExitStatus run_doctor(const DoctorRequest& request,
                      const std::function<void(const Checkup&)>& show);

}  // namespace crosstalk
