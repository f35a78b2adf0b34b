#include "lab/layout.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/lists.hpp"

namespace crosstalk {
namespace {

std::string address(int network, int index) {
  return fmt::format("198.{}.{}.{}", network, index / 256, index % 256);
}

}  // namespace

Layout::Layout(const Fabric& fabric, const LabOptions& options)
    : space_count_(fabric.host_count()),
      spaces_(fabric.node_count()),
      host_cables_(fabric.nic_count()),
      bonded_links_(fabric.nic_count()) {
  const Adjacency adjacency(fabric);
  const auto in_host = [&](int node) {
    return fabric.is_nic(node) && adjacency.all(node).size() == 1;
  };
  for (int nic = 0; nic < fabric.nic_count(); ++nic)
    for (const auto& cable : adjacency.all(nic))
      if (!in_host(nic)) bonded_links_[nic].push_back(cable.link);
  const bool all_are_bonds =
      std::ranges::none_of(bonded_links_, [](const auto& links) { return links.empty(); });
  nic_stem_ = options.rdma && all_are_bonds ? "bond" : "fab";
  const auto nic_name = [&](int nic) { return nic_stem_ + std::to_string(fabric.rail_of(nic)); };
  // Each cable is a /31.
  const auto next_address = [&](int end) {
    return address(18, 2 * (static_cast<int>(cables_.size()) + 1) + end);
  };
  for (int node = fabric.nic_count(); node < fabric.node_count(); ++node)
    spaces_[node] = space_count_++;
  for (int nic = 0; nic < fabric.nic_count(); ++nic)
    spaces_[nic] = in_host(nic) ? fabric.nics[nic].host : space_count_++;

  for (const Fabric::Link& link : fabric.links) {
    const auto port = [&](int node, int end) {
      return Port{spaces_[node],
                  in_host(node) ? nic_name(node) : fmt::format("port{}", cables_.size()),
                  next_address(end)};
    };
    const Cable& cable =
        cables_.emplace_back(Cable{port(link.lower, 0), port(link.upper, 1), link.rate});
    if (in_host(link.lower)) host_cables_[link.lower] = cable;
    if (in_host(link.upper)) host_cables_[link.upper] = {cable.upper, cable.lower, cable.rate};
  }
  for (int nic = 0; nic < fabric.nic_count(); ++nic)
    if (!in_host(nic))
      host_cables_[nic] =
          cables_.emplace_back(Cable{{fabric.nics[nic].host, nic_name(nic), next_address(0)},
                                     {spaces_[nic], "host", next_address(1)}});
}

std::string management_address(int host) { return address(19, host + 2); }

std::string hosts_file(const Fabric& fabric, const Layout& layout, const std::string& launcher) {
  std::string text = fmt::format("127.0.0.1 localhost\n{} {}\n", management_address(-1), launcher);
  for (int host = 0; host < fabric.host_count(); ++host)
    text += fmt::format("{} {}\n", management_address(host), fabric.hosts[host].name);
  for (int link = 0; link < std::ssize(fabric.links); ++link) {
    const Fabric::Link& ends = fabric.links[link];
    const Layout::Cable& cable = layout.cables()[link];
    const std::string number = ends.parallel < 0 ? "" : fmt::format("cable{}.", ends.parallel);
    for (const int node : {ends.lower, ends.upper}) {
      const Layout::Port& port = node == ends.lower ? cable.lower : cable.upper;
      const std::string& owner = fabric.is_nic(node) ? fabric.hosts[fabric.nics[node].host].name
                                                     : fabric.switch_at(node).name;
      text += fmt::format("{} {}.{}{}\n", port.address, port.name, number, as_dns_name(owner));
    }
  }
  for (int nic = 0; nic < fabric.nic_count(); ++nic)
    if (const Layout::Port& port = layout.host_cable(nic).upper; port.space == layout.space_of(nic))
      text += fmt::format("{} nic.{}\n", port.address, fabric.hosts[fabric.nics[nic].host].name);
  return text;
}

}  // namespace crosstalk
