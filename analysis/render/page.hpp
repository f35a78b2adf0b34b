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

/// It opens with the `answer`, whose first sentence is also its title.
std::string whole_page(const std::vector<std::string>& answer, const std::string& body);

}  // namespace crosstalk
