#pragma once

#include <ifaddrs.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/host/rdma_ports.hpp"
#include "bench/host/socket_address.hpp"
#include "core/units.hpp"

namespace crosstalk {

/// A network interface of this host, an RDMA port, or both.
struct Nic {
  std::string name;  ///< the interface's, or else the RDMA device's
  std::optional<SocketAddress> address;
  std::optional<Rate> rate;
  bool is_up = false;
  bool is_loopback = false;
  bool is_physical = false;
  std::optional<RdmaPort> rdma;
  std::string absent_because;  ///< why no NIC could be chosen

  /// As the user would name it.
  [[nodiscard]] std::string label() const { return rdma ? rdma->name() : name; }
  /// Such as "up", or "down (polling)".
  [[nodiscard]] std::string state() const { return rdma ? rdma->state : is_up ? "up" : "down"; }
  /// Refuses a NIC that cannot carry traffic.
  void require_working() const;
  /// What is wrong with its link at this moment, such as "down". Empty if nothing is.
  [[nodiscard]] std::string fault_now() const;
  [[nodiscard]] std::int64_t bytes_received() const;
};

/// Visits each entry that getifaddrs lists, with the name of its interface.
void for_each_address(const std::function<void(const std::string&, const ifaddrs&)>& visit);

std::vector<Nic> list_interfaces();

/// The speed in an interface's folder of sysfs, where it states one.
std::optional<Rate> read_interface_rate(const std::filesystem::path& folder);

Nic nic_on(const RdmaPort& port, const std::vector<Nic>& interfaces);

/// The NIC that `name` means: an interface, or DEVICE[:PORT[:GID]].
Nic find_nic(std::string_view name, const std::vector<Nic>& interfaces,
             const std::vector<RdmaPort>& ports);

/// Loopback when all ranks are on one host. Otherwise the fastest that has an address, preferring
/// real hardware; its name is empty where there is none.
Nic choose_interface(const std::vector<Nic>& interfaces, bool is_single_host);

/// All that are as good as that one between hosts. The `control` interface is left out where there
/// is another, and so is the `outward` one where there are two others.
std::vector<Nic> choose_interfaces(const std::vector<Nic>& interfaces, const std::string& control,
                                   const std::string& outward);

}  // namespace crosstalk
