#pragma once

#include <string_view>

#include "patterns/pattern.hpp"

namespace crosstalk {

/// Reads rows of source, destination and bytes, with or without a header. Ranks are positions in
/// a job of `ranks`. Rows for one pair add up; rows of no bytes are dropped.
Matrix parse_matrix(std::string_view text, std::string_view file, int ranks);

}  // namespace crosstalk
