#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "bench/host/inventory.hpp"

// Tells the ports of the compute fabric from storage, management and spare ones. It goes by what a
// port is and where it sits, and never by its name or by whether its link is healthy.
namespace crosstalk {

/// Why a port is taken or left.
enum class PortUse {
  fabric,
  hidden,
  other_namespace,
  nvswitch,
  excluded_from_nccl,
  no_link_anywhere,
  other_link_layer,
  far_from_gpus,
  other_model,
  much_slower,
  management,
  other_subnet,
  spare,
};
std::string_view explain(PortUse use);

struct PortEvidence {
  std::string name;
  std::string pci;
  int number = 1;
  std::string model;
  std::string gpu;     ///< the nearest on its PCIe switch, or empty
  std::string subnet;  ///< of an active InfiniBand port: its prefix and its manager
  int lid = 0;
  double rate_bps = 0;  ///< 0 unless it is active
  bool is_infiniband = false;
  bool is_active = false;
  bool is_virtual = false;
  bool has_default_route = false;
  PortUse use = PortUse::fabric;

  void serialize(auto& archive) {
    archive(name, pci, number, model, gpu, subnet, lid, rate_bps, is_infiniband, is_active,
            is_virtual, has_default_route, use);
  }
};

/// For each of the host's ports. Those that this process cannot or may not use are left already.
std::vector<PortEvidence> gather_port_evidence(const HostInventory& host);

struct HostPorts {
  std::map<std::string, PortUse> uses;  ///< by the ports' names
  std::string shortage;      ///< in words, where the host lacks fabric ports that it should have
  std::set<int> dead_rails;  ///< the places among its fabric ports at which no host has a link

  [[nodiscard]] std::optional<PortUse> use_of(const std::string& port) const;
  [[nodiscard]] std::int64_t count(PortUse use) const;

  void serialize(auto& archive) { archive(uses, shortage, dead_rails); }
};

/// For each host of a launch.
std::vector<HostPorts> choose_fabric_ports(std::vector<std::vector<PortEvidence>> hosts);

}  // namespace crosstalk
