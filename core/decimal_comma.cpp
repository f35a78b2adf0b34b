#include "core/decimal_comma.hpp"

#include <algorithm>
#include <string>

#include "core/text.hpp"

namespace crosstalk {

bool shows_decimal_comma(std::string_view cell) {
  const auto parts = split(cell, ',');
  return parts.size() == 2 && cell_to_real(cell, true) &&
         (parts[0] == "0" || parts[0].size() > 3 || parts[1].size() != 3);
}

std::optional<double> cell_to_real(std::string_view cell, bool has_decimal_commas) {
  if (!has_decimal_commas || cell.find('.') != std::string_view::npos) return to_real(cell);
  std::string text(cell);
  std::ranges::replace(text, ',', '.');
  return to_real(text);
}

}  // namespace crosstalk
