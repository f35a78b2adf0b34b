#pragma once

#include <cstdint>
#include <vector>

#include "lab/options.hpp"
#include "topology/fabric.hpp"

namespace crosstalk {

/// A ConnectX's.
inline constexpr int pkey_table_size = 128;

/// What a subnet manager would have given the ports of an InfiniBand fabric.
struct LabSubnet {
  struct Port {
    int lid = 0;
    std::uint64_t guid = 0;
    std::vector<std::uint16_t> pkeys{0xffff};
  };

  std::vector<Port> ports;  ///< by NIC
  int lmc = 0;
  int sm_lid = 0;
};

inline bool has_forwarding_tables(const Fabric& fabric) {
  return fabric.has_exact_routes() && !fabric.routes_by_destination;
}

/// LIDs and GUIDs are the fabric's where it has them, and the LMC is that of its forwarding tables.
LabSubnet configure_subnet(const Fabric& fabric, const LabOptions& options);

}  // namespace crosstalk
