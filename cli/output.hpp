#pragma once

#include <cstdio>
#include <string_view>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {

/// Writes to standard output, and fails if it did not all get there.
inline void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw RunError("cannot write to standard output: {}", errno_text());
}

inline Existing existing_for(bool force) { return force ? Existing::replace : Existing::keep; }

inline void say_written(const std::string& path) {
  fmt::print(stderr, "crosstalk: wrote {}\n", path);
}

inline void write_and_say(const std::string& path, std::string_view contents, Existing existing) {
  write_output_file(path, contents, existing);
  say_written(path);
}

/// Not even `--force` lets an output replace an input.
inline void check_is_no_input(const std::string& output, const std::string& input) {
  if (std::error_code ignored; std::filesystem::equivalent(input, output, ignored))
    throw InputError("{} would replace the input itself; choose another name", output);
}

/// The same for the files that a fabric's description lists.
inline void check_is_no_fabric_file(const std::string& output, std::string_view fabric) {
  for (const std::string_view input : split(fabric, ','))
    check_is_no_input(output, std::string(input));
}

}  // namespace crosstalk
