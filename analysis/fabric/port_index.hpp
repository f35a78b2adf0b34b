#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/lists.hpp"
#include "topology/port_names.hpp"

namespace crosstalk {

/// What a poller calls a port, and what the fabric file does. An empty port stands for all.
using PortAliases = std::map<std::pair<std::string, std::string>, PortName>;

/// From CSV with the columns polled_switch, polled_port, switch and port.
PortAliases parse_port_aliases(std::string_view text, std::string_view file);

/// Finds the fabric file's links by the names that pollers give their ports.
class PortIndex {
 public:
  PortIndex(const Fabric& fabric, PortAliases aliases);

  struct Found {
    std::optional<int> node;
    std::optional<int> link;
    /// The file names that node's ports, and this is none of them.
    bool is_uncabled = false;
  };
  /// A device is a name, an address, "lid 8" or "NAME (0xGUID)". A port is as the file names it,
  /// the number in that name, or the name of its link.
  [[nodiscard]] Found find(PortName polled) const;

 private:
  [[nodiscard]] std::optional<int> find_node(const PortName& polled) const;

  const Fabric& fabric_;
  Adjacency adjacency_;
  PortAliases aliases_;
  std::map<std::string, int> nodes_;  ///< by GUID, LID and address
  HostIndex switches_;
  HostIndex hosts_;
};

}  // namespace crosstalk
