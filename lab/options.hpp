#pragma once

#include <string>
#include <vector>

namespace crosstalk {

struct LabOptions {
  bool lossless = false;
  bool ecn = false;
  bool silent_switches = false;
  std::vector<std::string> faults;  ///< as typed
};

}  // namespace crosstalk
