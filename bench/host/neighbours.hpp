#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

namespace crosstalk {

/// How many of the IPv4 `addresses` are in a subnet of the interface, and so take an entry of the
/// kernel's neighbour table. The others share their gateway's.
std::int64_t count_on_link(const std::string& interface, const std::set<std::string>& addresses);

/// For all of the host's interfaces together. Nothing in a container, which cannot read it.
std::optional<std::int64_t> neighbour_table_size();

}  // namespace crosstalk
