#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "bench/host/machine.hpp"
#include "core/units.hpp"

namespace crosstalk {

/// One of a port's addresses.
struct Gid {
  using Address = std::array<std::uint8_t, 16>;

  int index = 0;
  Address bytes{};
  bool is_roce_v2 = false;
  std::string interface;
  bool is_local = false;  ///< a pod's table also lists its node's addresses

  [[nodiscard]] bool is_ipv4() const;
  [[nodiscard]] bool is_link_local() const;
  [[nodiscard]] std::string text() const;
};

/// A port of an RDMA device, as sysfs describes it.
struct RdmaPort {
  std::string device;
  int number = 1;
  std::string driver;
  std::string firmware;
  std::string model;      ///< the PCI vendor's and device's numbers, where it has them
  std::string pci;        ///< empty for a software device
  std::string interface;  ///< empty where it has none
  std::string state;      ///< such as "active", or "down (polling)"
  bool is_ethernet = false;
  bool has_rc = true;  ///< false for iWARP and EFA, which cannot connect as InfiniBand does
  std::optional<Rate> rate;
  int lmc = 0;  ///< on InfiniBand, the port has 2^lmc LIDs
  int lid = 0;
  int sm_lid = 0;  ///< its subnet manager's
  std::vector<Gid> gids;
  std::vector<int> pkeys;  ///< by index, on InfiniBand; 0 for an unused one
  std::optional<int> numa_node;
  bool is_virtual = false;  ///< an SR-IOV VF
  bool manages_nvswitch = false;
  bool is_hidden = false;  ///< libibverbs lists other devices, and not this one
  // The indices that the user gave with the NIC, or gave NCCL.
  std::optional<int> named_gid;
  std::optional<int> named_pkey;
  std::optional<int> usual_pkey;  ///< the key that most of the launch's ports have
  /// Kept, since a watchdog's thread must not read the environment while UCX's is being set.
  std::filesystem::path sysfs = sysfs_root();

  [[nodiscard]] bool is_active() const { return state == "active"; }
  /// "mlx5_0:1".
  [[nodiscard]] std::string name() const { return device + ':' + std::to_string(number); }
  [[nodiscard]] std::filesystem::path device_folder() const;
  /// Reads the state again.
  [[nodiscard]] std::string state_now() const;
};

/// In the order of their numbered names: mlx5_2 before mlx5_10.
std::vector<RdmaPort> list_rdma_ports();

/// The GID at `index`, or else the port's named one, or else the one that crosses routers: RoCE v2
/// on the port's interface, a local address first, IPv4 before IPv6, link-local last.
const Gid* find_gid(const RdmaPort& port, std::optional<int> index = std::nullopt);
/// The same, where to have none is an error.
const Gid& choose_gid(const RdmaPort& port, std::optional<int> index = std::nullopt);

/// A key's top bit marks a full member. Two limited members cannot talk to each other.
inline constexpr int pkey_full_member = 0x8000;

/// The keys of the partitions of which the port is a full member, in the order of its table.
std::vector<int> full_memberships(const RdmaPort& port);
/// The key that the most of those lists have. Of equals, the first.
std::optional<int> commonest_partition(const std::vector<std::vector<int>>& memberships);

/// The index of the partition `key`, or else the port's named one, or else its usual one, or else
/// the first of which the port is a full member.
int choose_pkey(const RdmaPort& port, std::optional<int> key = std::nullopt);

/// "GID 3 (RoCE v2, 10.0.0.7 on eth2)".
std::string describe_gid(const RdmaPort& port, const Gid& gid);

}  // namespace crosstalk
