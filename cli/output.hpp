#pragma once

#include <cstdio>
#include <string_view>

#include "core/error.hpp"

namespace crosstalk {

/// Writes to standard output, and fails if it did not all get there.
inline void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw RunError("cannot write to standard output: {}", errno_text());
}

}  // namespace crosstalk
