#include "lab/lid_routes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lab/wiring.hpp"
#include "topology/fabric_routes.hpp"

namespace crosstalk {
namespace {

std::string lid_address_text(int lid) {
  const std::uint32_t address = address_of_lid(lid);
  return fmt::format("{}.{}.{}.{}", address >> 24, address >> 16 & 255, address >> 8 & 255,
                     address & 255);
}

/// Gives the link by which a switch forwards a LID.
class LidRouter {
 public:
  explicit LidRouter(const Fabric& fabric)
      : fabric_(fabric),
        hashed_(forwarded(Forwarding::ecmp)),
        fixed_(forwarded(Forwarding::static_routes)) {}

  std::optional<int> by_table(int node, int lid) const {
    const auto& table = fabric_.switch_at(node).port_by_lid;
    if (lid >= std::ssize(table) || fabric_.ports.empty()) return std::nullopt;
    for (const auto& neighbour : shortest_.adjacency().all(node)) {
      const Fabric::Ports& ports = fabric_.ports[neighbour.link];
      if ((fabric_.links[neighbour.link].lower == node ? ports.lower : ports.upper) ==
          std::to_string(table[lid]))
        return neighbour.link;
    }
    return std::nullopt;
  }

  std::optional<int> by_destination(int node, int nic, int path_bits) {
    const auto choices = shortest_.next_hops(node, nic);
    if (choices.empty()) return std::nullopt;
    const auto first = std::ranges::find(choices, first_lids_.next_hops(node, nic).front().link,
                                         &Adjacency::Neighbour::link);
    return choices[(first - choices.begin() + path_bits) % std::ssize(choices)].link;
  }

 private:
  [[nodiscard]] Fabric forwarded(Forwarding forwarding) const {
    Fabric copy = fabric_;
    copy.forwarding = forwarding;
    copy.routes_by_destination = true;
    return copy;
  }

  const Fabric& fabric_;
  Fabric hashed_;
  Fabric fixed_;
  Routes shortest_{hashed_};
  Routes first_lids_{fixed_};
};

}  // namespace

std::string lid_port_commands(const Layout::Cable& cable, int rail) {
  return fmt::format(
      "route add {0}/16 via {1} dev {2} metric {3}\n"
      "route replace local {0}/16 dev lo table 900\n"
      "rule add priority 50 iif {2} table 900\n",
      lid_address_text(0), cable.upper.address, cable.lower.name, rail);
}

std::map<int, std::string> lid_forwarding_commands(const Fabric& fabric, const Layout& layout,
                                                   const LabSubnet& subnet,
                                                   const std::set<int>& down) {
  const WorkingLinks working(fabric, layout, down);
  LidRouter router(working.fabric);
  const bool has_tables = has_forwarding_tables(fabric);
  std::map<int, std::string> commands;
  for (int nic = 0; nic < fabric.nic_count(); ++nic)
    for (int node = fabric.nic_count(); node < fabric.node_count(); ++node)
      for (int bits = 0; bits < 1 << subnet.lmc; ++bits) {
        const int lid = subnet.ports[nic].lid + bits;
        const auto link =
            has_tables ? router.by_table(node, lid) : router.by_destination(node, nic, bits);
        commands[layout.space_of(node)] +=
            link ? fmt::format("route replace {} {}\n", lid_address_text(lid),
                               working.next_hop_from(node, *link))
                 : fmt::format("route replace blackhole {}\n", lid_address_text(lid));
      }
  return commands;
}

}  // namespace crosstalk
