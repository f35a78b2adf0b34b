#pragma once

#include <string>
#include <vector>

namespace crosstalk {

struct LabOptions {
  bool rdma = false;
  bool infiniband = false;  ///< it needs `rdma`
  bool lossless = false;
  bool ecn = false;
  bool silent_switches = false;
  bool limit_icmp = false;
  // As typed:
  std::vector<std::string> faults;
  std::string lmc;
  std::vector<std::string> pkeys;
};

}  // namespace crosstalk
