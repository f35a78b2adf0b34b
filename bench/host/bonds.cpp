#include "bench/host/bonds.hpp"

#include "bench/host/machine.hpp"

namespace crosstalk {

std::vector<std::string> cabled_interfaces(const std::string& interface) {
  constexpr std::string_view prefix = "lower_";
  std::vector<std::string> found;
  for (const std::string& entry : entries_of(sysfs_root() / "class/net" / interface))
    if (entry.starts_with(prefix))
      for (std::string& name : cabled_interfaces(entry.substr(prefix.size())))
        found.push_back(std::move(name));
  if (found.empty()) found.push_back(interface);
  return found;
}

std::optional<DcbState> read_port_dcb(const std::string& interface) {
  return read_dcb(cabled_interfaces(interface).front());
}

}  // namespace crosstalk
