#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <utility>

#include "core/text.hpp"

namespace crosstalk {

/// Set once, by --verbose.
inline bool is_verbose = false;

/// One line on standard error, under --verbose.
template <class... Args>
void log_verbose(fmt::format_string<Args...> format, Args&&... args) {
  if (is_verbose)
    fmt::print(stderr, "crosstalk: verbose: {}\n",
               printable(fmt::format(format, std::forward<Args>(args)...)));
}

}  // namespace crosstalk
