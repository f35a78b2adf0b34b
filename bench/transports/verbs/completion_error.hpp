#pragma once

#include <infiniband/verbs.h>

#include <string>

namespace crosstalk {

/// A failed completion in words: what happened between the two ends, and the likely cause.
std::string explain_completion(const ibv_wc& completion, const std::string& own_end,
                               const std::string& other_end, bool has_carried_data);

}  // namespace crosstalk
