#pragma once

#include <string>
#include <vector>

namespace crosstalk {

struct LabOptions {
  bool rdma = false;
  bool lossless = false;
  bool ecn = false;
  bool silent_switches = false;
  bool limit_icmp = false;
  std::vector<std::string> faults;  ///< as typed
};

}  // namespace crosstalk
