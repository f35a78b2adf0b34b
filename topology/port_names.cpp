#include "topology/port_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "core/text.hpp"

namespace crosstalk {

std::string PortName::text() const {
  if (port.empty()) return device;
  return fmt::format("{} {}{}", device, to_integer(port) ? "port " : "", port);
}

std::string device_name(const Fabric::Nic& nic) {
  return nic.device.empty() || nic.port <= 1 ? nic.device
                                             : fmt::format("{}:{}", nic.device, nic.port);
}

std::string numbers_in(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isdigit(letter) == 0; }, ' ');
  const auto numbers = words(name);
  return join({numbers.begin(), numbers.end()}, ".");
}

std::optional<std::int64_t> first_number_in(const std::string& name) {
  const std::string numbers = numbers_in(name);
  return to_integer(numbers.substr(0, numbers.find('.')));
}

PortName port_name(const Fabric& fabric, int link, int node) {
  std::string port;
  if (!fabric.ports.empty())
    port = node == fabric.links[link].lower ? fabric.ports[link].lower : fabric.ports[link].upper;
  if (!fabric.is_nic(node)) return {fabric.node_name(node), port};
  const Fabric::Nic& nic = fabric.nics[node];
  // A number is an InfiniBand adapter's port, and says nothing of which adapter.
  if (port.empty() || to_integer(port)) port = device_name(nic);
  return {port.empty() ? fabric.node_name(node) : fabric.hosts[nic.host].name, port};
}

std::string describe_link(const Fabric& fabric, int link) {
  const PortName lower = port_name(fabric, link, fabric.links[link].lower);
  const PortName upper = port_name(fabric, link, fabric.links[link].upper);
  return lower.port.empty() && upper.port.empty() ? fabric.link_name(link)
                                                  : lower.text() + " <-> " + upper.text();
}

Subject link_subject(const Fabric& fabric, int link) {
  const int lower = fabric.links[link].lower;
  return Subject::of_link(fabric.link_name(link),
                          fabric.is_nic(lower) ? fabric.hosts[fabric.nics[lower].host].name : "");
}

}  // namespace crosstalk
