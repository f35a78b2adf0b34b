#pragma once

#include <string>

#include "bench/acceptance/verdict_files.hpp"
#include "bench/run/run.hpp"

namespace crosstalk {

/// The flags, as typed.
struct AcceptRequest {
  RunRequest run;  ///< of its scenario, only the settings
  std::string baseline;
  std::string budget;
  std::string soak;
  std::string expect;
  std::string only;
  std::string skip;
  std::string switch_names;
  bool all_pairs = false;
  bool is_quick = false;
};

/// Runs this process as one rank of an acceptance.
ExitStatus run_acceptance(const AcceptRequest& request, VerdictFiles& files);

}  // namespace crosstalk
