#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace crosstalk {

/// One cell of the tables that SONiC's `show` commands print.
struct SonicCount {
  int line = 0;
  std::string name;     ///< of the counter, without its priority or queue
  std::string heading;  ///< as the table has it
  std::vector<std::pair<std::string, std::string>> labels;
  std::string value;
  bool is_level = false;
};

/// Nothing unless there is a table whose columns are set out by a ruler of dashes. The switch is
/// named by a line `# NAME`, or a shell prompt, before its tables.
std::optional<std::vector<SonicCount>> parse_sonic_text(std::string_view text);

}  // namespace crosstalk
