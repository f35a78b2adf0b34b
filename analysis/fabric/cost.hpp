#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "topology/fabric.hpp"

namespace crosstalk {

/// What must be bought. Every cable is taken to have a transceiver at each end.
struct PartCounts {
  std::int64_t switches = 0;
  std::int64_t nics = 0;  ///< adapters, however many of their ports are cabled
  /// These three are absent where the file does not give the cables.
  std::optional<std::int64_t> cables;
  std::optional<std::int64_t> transceivers;
  /// All of a switch's ports where their number is known, and otherwise the cabled ones.
  std::optional<std::int64_t> switch_ports;
  bool counts_idle_ports = true;
};
PartCounts count_parts(const Fabric& fabric);

/// The price, or the watts, of one of each kind of part.
using PartValues = std::map<std::string, double>;
/// "switch-port=694,transceiver=199". The other kinds are switch, cable and nic.
PartValues parse_part_values(std::string_view text);

struct PartsTotal {
  struct Line {
    std::string part;
    std::int64_t count;
    double each;
  };
  double total = 0;
  std::vector<Line> lines;  ///< only the parts that were given a value
};
/// Throws InputError if a part has a value and the fabric does not say how many there are.
PartsTotal total_of(const PartCounts& counts, const PartValues& values);

/// "1,234,567"; under 1,000 it keeps two decimals if it has any.
std::string format_amount(double amount);

}  // namespace crosstalk
