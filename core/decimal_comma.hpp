#pragma once

#include <optional>
#include <string_view>

namespace crosstalk {

/// Only a number such as 0,5 or 12,25 shows that a table's commas are not there to group thousands.
bool shows_decimal_comma(std::string_view cell);

/// A cell's number, with a point or, in a table that has shown them, a decimal comma.
std::optional<double> cell_to_real(std::string_view cell, bool has_decimal_commas);

}  // namespace crosstalk
