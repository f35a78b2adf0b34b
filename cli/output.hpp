#pragma once

#include <cstdio>
#include <string_view>

#include "core/error.hpp"
#include "core/files.hpp"

namespace crosstalk {

/// Writes to standard output, and fails if it did not all get there.
inline void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw RunError("cannot write to standard output: {}", errno_text());
}

inline void write_and_say(const std::string& path, std::string_view contents, Existing existing) {
  write_output_file(path, contents, existing);
  fmt::print(stderr, "crosstalk: wrote {}\n", path);
}

/// Not even `--force` lets an output replace an input.
inline void check_is_no_input(const std::string& output, const std::string& input) {
  if (std::error_code ignored; std::filesystem::equivalent(input, output, ignored))
    throw InputError("{} would replace the input itself; choose another name", output);
}

}  // namespace crosstalk
