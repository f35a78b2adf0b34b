#pragma once

#include <string_view>

namespace crosstalk {

struct TimeUnit {
  std::string_view name;
  double nanoseconds = 0;
  std::string_view spellings;  ///< in lower case, with spaces between
};

/// The unit that the column's name states, or else `given`, the value of --unit. Refuses where
/// there is neither, or they differ.
const TimeUnit& unit_of_column(std::string_view column, std::string_view given);

}  // namespace crosstalk
