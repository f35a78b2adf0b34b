#pragma once

#include <string_view>

namespace crosstalk {

/// Refuses TOML or JSON that is nested deeply enough to exhaust the stack of the library that reads
/// it. Brackets count, and so do the dots of a TOML key.
void check_nesting(std::string_view text, std::string_view file);

}  // namespace crosstalk
