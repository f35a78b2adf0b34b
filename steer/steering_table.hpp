#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "steer/host_table.hpp"

namespace crosstalk {

/// A row of the table that `--steering-out` writes and `steer` reads.
struct SteeredFlow {
  std::string source_host;
  std::string destination_host;
  SteeringEntry entry;
};

/// From an IPv4 or IPv6 address.
GidBytes parse_gid(const std::string& text);
std::string gid_text(const GidBytes& gid);

/// `origin` is a sentence for its reader.
std::string steering_table_text(const std::vector<SteeredFlow>& flows, std::string_view origin);
std::vector<SteeredFlow> parse_steering_table(std::string_view text, const std::string& file);

/// Those that `host` sends. A label holds only for the addresses that it was chosen with, so a
/// table that has none of the host's `gids` under its name is refused. So is one in which an
/// address of the host's sends under another name, since that row would be left out.
std::vector<SteeringEntry> entries_of_host(const std::vector<SteeredFlow>& flows,
                                           const std::string& host,
                                           const std::vector<GidBytes>& gids);

}  // namespace crosstalk
