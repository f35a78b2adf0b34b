#pragma once

#include <string>
#include <string_view>
#include <vector>
#include "core/finding.hpp"

namespace crosstalk {

/// A table that can be shown in a terminal or on a page.
struct TextTable {
  std::vector<std::string> headings;
  std::size_t label_columns = 0;  ///< the rest hold figures
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> footnotes;

  void drop_column(std::string_view heading);
};

/// After an empty line. A table with neither rows nor footnotes gives nothing.
std::string as_text(const TextTable& table);

/// The answer a sentence to a line, then `body`, then the findings; all of it `printable`.
std::string text_page(const std::vector<std::string>& answer, const std::string& body,
                      const std::vector<Finding>& findings);

}  // namespace crosstalk
