#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lab/roce/commands.hpp"
#include "lab/subnet.hpp"

// What stands before the transport header on InfiniBand, and what a port checks in it, as in the
// specification's chapters 7, 8 and 9.6.
namespace crosstalk::roce {

InfinibandPort infiniband_port(const LabSubnet& subnet, int nic);

/// The local route header, and the global one where there is one.
struct RouteHeaders {
  struct Global {
    ibv_gid source;
    ibv_gid destination;
  };

  std::uint16_t dlid = 0;
  std::uint16_t slid = 0;
  std::optional<Global> global;
  std::span<const std::uint8_t> transport;  ///< the rest of the packet
};

/// The packet that `port` sends on `path`, without its variant CRC.
std::vector<std::uint8_t> add_route_headers(const InfinibandPort& port, const ibv_ah_attr& path,
                                            std::span<const std::uint8_t> transport);
/// Nothing for what is too short, or is addressed to another port. The result points into `bytes`.
std::optional<RouteHeaders> read_route_headers(const InfinibandPort& port,
                                               std::span<const std::uint8_t> bytes);
/// Whether a packet came by the reverse of a connected QP's `path`.
bool is_from_peer(const InfinibandPort& port, const ibv_ah_attr& path, const RouteHeaders& headers);

/// Both must be of one partition, and at least one a full member of it.
constexpr bool pkeys_match(std::uint16_t one, std::uint16_t other) {
  constexpr unsigned full_member = 0x8000;
  constexpr unsigned partition = 0x7fff;
  return (one & partition) != 0 && (one & partition) == (other & partition) &&
         ((one | other) & full_member) != 0;
}

}  // namespace crosstalk::roce
