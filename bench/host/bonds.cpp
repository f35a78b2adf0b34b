#include "bench/host/bonds.hpp"

#include <algorithm>
#include <set>

#include "core/files.hpp"

namespace crosstalk {

std::vector<std::string> cabled_interfaces(const std::string& interface,
                                           const std::filesystem::path& folder) {
  constexpr std::string_view prefix = "lower_";
  std::vector<std::string> found;
  std::set<std::string> seen;
  for (std::vector<std::string> open{interface}; !open.empty(); open.erase(open.begin())) {
    const std::string name = open.front();
    if (!seen.insert(name).second) continue;
    const std::size_t before = open.size();
    for (const std::string& entry : entries_of(folder / name))
      if (entry.starts_with(prefix)) open.push_back(entry.substr(prefix.size()));
    if (open.size() == before) found.push_back(name);
  }
  return found.empty() ? std::vector{interface} : found;
}

NicDetails::Cable read_cable(const std::string& interface) {
  const std::filesystem::path folder = interface_folder(interface);
  return {interface, read_system_file(folder / "operstate") == "down", read_interface_rate(folder)};
}

std::optional<Rate> best_cable_rate(const std::vector<NicDetails::Cable>& cables) {
  std::optional<Rate> best;
  for (const NicDetails::Cable& cable : cables) best = std::max(best, cable.rate);
  return best;
}

bool has_weak_member(const std::vector<NicDetails::Cable>& cables) {
  return cables.size() > 1 && std::ranges::any_of(cables, [&](const NicDetails::Cable& cable) {
           return cable.is_down || (cable.rate && cable.rate < best_cable_rate(cables));
         });
}

std::optional<DcbState> read_port_dcb(const std::string& interface) {
  return read_dcb(cabled_interfaces(interface).front());
}

}  // namespace crosstalk
