#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace crosstalk {

/// The output of ibqueryerrors, ibswitches, perfquery and mlxlink, alone or one after another.
struct InfinibandText {
  struct Count {
    std::string device;  ///< "leaf0 (0x200000)", "lid 8", or as a heading names it
    std::string port;
    std::string counter;
    std::string value;
    bool is_level = false;
  };

  std::vector<Count> counts;
  bool omits_zeros = false;
  bool lists_switches = false;
};

/// Nothing where it is none of those. mlxlink does not name its port, so a line `# DEVICE PORT`
/// must stand before its output.
std::optional<InfinibandText> parse_infiniband_text(std::string_view text);

}  // namespace crosstalk
