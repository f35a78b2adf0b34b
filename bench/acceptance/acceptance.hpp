#pragma once

#include <functional>
#include <string>

#include "analysis/reports/verdict/verdict.hpp"
#include "bench/run/run.hpp"

namespace crosstalk {

struct AcceptRequest {
  RunRequest run;  ///< of its scenario, only the settings
  std::string baseline;
  std::string budget;
  bool all_pairs = false;
};

/// What rank 0 does before the first test, and with the verdict. The fabric file's may be null.
struct AcceptOutputs {
  std::function<void(bool has_blueprint)> check;
  std::function<void(const Verdict&, const Fabric* blueprint)> write;
};

/// Runs this process as one rank of an acceptance.
ExitStatus run_acceptance(const AcceptRequest& request, const AcceptOutputs& outputs);

}  // namespace crosstalk
