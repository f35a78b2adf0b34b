#pragma once

#include <functional>

#include "analysis/reports/verdict/verdict.hpp"
#include "bench/run/run.hpp"

namespace crosstalk {

struct AcceptRequest {
  RunRequest run;  ///< of its scenario, only the settings
  std::string baseline;
  std::string budget;
  bool all_pairs = false;
};

/// What rank 0 does before the first test, and with the verdict. The blueprint may be null.
struct AcceptOutputs {
  std::function<void(bool has_blueprint)> check;
  std::function<void(const Verdict&, const Fabric* blueprint)> write;
};

/// Runs this process as one rank of an acceptance. It never drains or repairs anything.
ExitStatus run_acceptance(const AcceptRequest& request, const AcceptOutputs& outputs);

}  // namespace crosstalk
