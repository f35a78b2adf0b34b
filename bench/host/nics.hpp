#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/transports/socket_address.hpp"
#include "core/units.hpp"

namespace crosstalk {

/// A network interface of this host.
struct Nic {
  std::string name;
  std::optional<SocketAddress> address;
  std::optional<Rate> rate;
  bool is_up = false;
  bool is_loopback = false;
  bool is_physical = false;
  std::string rdma_device;  ///< the one that sits on it, if any
};

std::vector<Nic> list_nics();
bool has_rdma_device();

/// The NIC that `name` means: an interface, or the RDMA device on one. It must be up.
Nic find_nic(const std::vector<Nic>& nics, const std::string& name);

/// Loopback when all ranks are on one host. Otherwise the fastest that has an address, preferring
/// real hardware; its name is empty where there is none.
Nic choose_nic(const std::vector<Nic>& nics, bool is_single_host);

}  // namespace crosstalk
