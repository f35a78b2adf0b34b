#pragma once

#include "accept/stage.hpp"

namespace crosstalk {

/// What the stages have found so far. Each host, NIC and link of the fabric file, or else of the
/// launch, ends as healthy, as faulty, or as untested with the reason.
Verdict verdict_of(const AcceptContext& context, const StageResult& found);

}  // namespace crosstalk
