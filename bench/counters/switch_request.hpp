#pragma once

#include <string>

namespace crosstalk {

/// `--switch-counters` and `--switch-interval`, as typed.
struct SwitchRequest {
  std::string command;
  std::string interval;
};

}  // namespace crosstalk
