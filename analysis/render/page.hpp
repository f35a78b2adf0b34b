#pragma once

#include <string>
#include <vector>

#include "analysis/render/text_table.hpp"
#include "core/finding.hpp"

// The parts of a page that needs no other file and no network.
namespace crosstalk {

/// `text` is escaped. `style` is a class of the page's.
std::string element(std::string_view tag, std::string_view text, std::string_view style = "");
/// A chart with its button for saving.
std::string figure(const std::string& svg);
/// Nothing where there are no `figures`.
std::string charts_section(std::string_view heading, const std::string& figures);
std::string as_html(const TextTable& table);
std::string as_html(const std::vector<Finding>& findings);

/// Closed until its heading is clicked. Nothing where there is no `html`.
std::string folded(std::string_view heading, const std::string& html);

/// Puts a screen of tables and warnings before a page's charts, and the rest after them.
class ChartsFirst {
 public:
  /// In order of importance.
  void add(const TextTable& table);
  void add(std::vector<Finding> findings);
  [[nodiscard]] std::string around(const std::string& charts) const;

 private:
  void place(const std::string& html, std::size_t lines);

  std::string before_;
  std::string after_;
  std::size_t lines_before_ = 0;
};

/// It opens with the `answer`, whose first sentence is also its title.
std::string whole_page(const std::vector<std::string>& answer, const std::string& body);

}  // namespace crosstalk
