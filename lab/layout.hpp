#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lab/options.hpp"
#include "topology/fabric.hpp"

// Where each part of a fabric lies in the lab. Addresses are from 198.18.0.0/15, which RFC 2544
// sets aside for benchmarks.
namespace crosstalk {

inline constexpr const char* lab_management_nic = "mgmt0";
inline constexpr const char* lab_data_network = "198.18.0.0/16";

/// Each host and each switch is a network namespace, hosts first. So is each NIC that has several
/// cables: it hashes flows over them, and its host sees one interface, as with a bond.
class Layout {
 public:
  Layout(const Fabric& fabric, const LabOptions& options);

  /// One end of a veth pair.
  struct Port {
    int space;
    std::string name;
    std::string address;
  };
  struct Cable {
    Port lower;
    Port upper;
    std::optional<Rate> rate;  ///< none between a host and its own NIC
  };

  [[nodiscard]] int space_count() const { return space_count_; }
  /// The namespace that holds a node's cables.
  [[nodiscard]] int space_of(int node) const { return spaces_[node]; }
  /// The fabric's links, in order, and then those inside hosts.
  [[nodiscard]] const std::vector<Cable>& cables() const { return cables_; }
  /// The cable at which a NIC appears in its host, turned so that `lower` is the host's end.
  [[nodiscard]] const Cable& host_cable(int nic) const { return host_cables_[nic]; }
  /// The links of a NIC that has several, and otherwise none.
  [[nodiscard]] const std::vector<int>& bonded_links(int nic) const { return bonded_links_[nic]; }
  /// A host's NICs are fab0, fab1..., or bond0, bond1... where all are RDMA bonds.
  [[nodiscard]] const std::string& nic_stem() const { return nic_stem_; }

 private:
  int space_count_;
  std::vector<int> spaces_;
  std::vector<Cable> cables_;
  std::vector<Cable> host_cables_;
  std::vector<std::vector<int>> bonded_links_;
  std::string nic_stem_;
};

/// The launcher is host -1.
std::string management_address(int host);

/// An /etc/hosts that gives each host's name its management address. As a site's DNS would, it
/// also names each switch port's address after its switch.
std::string hosts_file(const Fabric& fabric, const Layout& layout, const std::string& launcher);

}  // namespace crosstalk
