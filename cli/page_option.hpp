#pragma once

#include <string>
#include <vector>

#include "cli/output.hpp"

namespace crosstalk {

/// `--html OUT` and `--force`.
struct PageOption {
  std::string path;
  bool force = false;

  [[nodiscard]] Existing existing() const { return existing_for(force); }

  /// Refuses a page that cannot be written, before the work is done.
  void check(const std::vector<std::string>& records) const {
    if (path.empty()) return;
    for (const std::string& record : records) check_is_no_input(path, record);
    check_output_path(path, existing());
  }

  template <class Make>
  void write(Make make_page) const {
    if (!path.empty()) write_and_say(path, make_page(), existing());
  }
};

}  // namespace crosstalk
