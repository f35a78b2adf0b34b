#pragma once

#include <string_view>
#include <vector>

namespace crosstalk {

/// Takes a launcher's or a logger's prefix off each line. `heading` is one of the lines, whose own
/// text begins at its first `#`; what stands before that shows the form of the prefix.
void remove_prefixes(std::vector<std::string_view>& lines, std::string_view heading);

}  // namespace crosstalk
