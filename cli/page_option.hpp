#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/files.hpp"

namespace crosstalk {

/// `--html OUT` and `--force`.
struct PageOption {
  std::string path;
  bool force = false;

  [[nodiscard]] Existing existing() const { return force ? Existing::replace : Existing::keep; }

  /// Refuses a page that cannot be written, before the work is done.
  void check(const std::vector<std::string>& records) const {
    if (path.empty()) return;
    std::error_code ignored;
    for (const std::string& record : records)
      if (std::filesystem::equivalent(record, path, ignored))
        throw InputError("--html would replace the record itself; choose another name");
    check_output_path(path, existing());
  }

  template <class Make>
  void write(Make make_page) const {
    if (path.empty()) return;
    write_output_file(path, make_page(), existing());
    fmt::print(stderr, "crosstalk: wrote {}\n", path);
  }
};

}  // namespace crosstalk
