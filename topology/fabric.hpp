#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.hpp"
#include "topology/link_direction.hpp"

namespace crosstalk {

enum class Forwarding {
  static_routes,  ///< the destination decides the path
  ecmp,           ///< a hash of the flow picks one of the shortest paths
  adaptive        ///< each flow is split over all of them
};
std::string_view name_of(Forwarding forwarding);
Forwarding parse_forwarding(std::string_view name);

/// NICs and switches, and the cables between them. Hosts and NICs forward nothing.
///
/// A node is a NIC or a switch: node n < nics.size() is NIC n, and the switches follow.
struct Fabric {
  struct Host {
    std::string name;
    int first_nic = 0;  ///< a host's NICs are consecutive, in the order of its ranks
    int nic_count = 0;
    int pod = 0;
  };

  /// What one rank sends through. It has two cables on a dual-plane fabric. Each port of an
  /// InfiniBand adapter has its own address, and so is a NIC of its own.
  struct Nic {
    int host = 0;
    int leaf = -1;       ///< the first switch that it is cabled to, in `switches`, or -1
    std::string device;  ///< such as mlx5_0 or eth2, where a file says
    int port = 0;        ///< of an InfiniBand adapter; these three are 0 where unknown
    int lid = 0;
    std::uint64_t guid = 0;
    std::uint64_t port_guid = 0;
  };

  struct Switch {
    std::string name;
    int tier = 0;   ///< 1 for a leaf
    int ports = 0;  ///< cabled or not; 0 where unknown
    /// Not a physical switch: a torus node's router, or a network that the file does not describe.
    bool notional = false;
    std::uint64_t guid = 0;
    std::vector<std::string> addresses;
    /// Its forwarding table, if read: the port for each LID, and 0 for none.
    std::vector<std::uint8_t> port_by_lid;
    int lid = 0;  ///< 0 where unknown
  };

  /// A full-duplex cable between two nodes. `lower` is the end nearer the hosts.
  struct Link {
    int lower = 0;
    int upper = 0;
    std::optional<Rate> rate;  ///< of payload, in each direction
    int parallel = -1;         ///< its number among the cables between these nodes; -1 if alone
    bool notional = false;     ///< not a physical cable

    [[nodiscard]] int other_end(int node) const { return node == lower ? upper : lower; }
  };

  struct Ports {
    std::string lower;
    std::string upper;
  };

  /// Parts of a file that are no part of the fabric.
  struct LeftOut {
    std::string what;
    int switches = 0;
    int hosts = 0;
    int nics = 0;
    int links = 0;
  };

  std::string format;  ///< the generator's name, or the file's format
  /// It is what a tool saw, so a part that differs from its peers was not planned so.
  bool is_discovered = false;
  std::vector<Host> hosts;
  std::vector<Nic> nics;
  std::vector<Switch> switches;
  std::vector<Link> links;
  std::vector<Ports> ports;  ///< for each link, or empty where no port has a name

  Forwarding forwarding = Forwarding::ecmp;
  /// Static forwarding with no tables: switches pick among equal paths by the destination's number.
  bool routes_by_destination = false;
  /// What a rank can send to the others of its host.
  std::optional<Rate> in_host_rate;
  /// False where one link between switches stands for any number of cables, as in Slurm's files.
  bool cables_known = true;
  std::vector<int> torus_shape;
  std::vector<LeftOut> left_out;
  /// Sentences on what was doubtful in the file.
  std::vector<std::string> notes;

  [[nodiscard]] int host_count() const { return static_cast<int>(hosts.size()); }
  [[nodiscard]] int nic_count() const { return static_cast<int>(nics.size()); }
  [[nodiscard]] int node_count() const { return static_cast<int>(nics.size() + switches.size()); }
  [[nodiscard]] int pod_count() const;
  [[nodiscard]] int tier_count() const;
  /// By node: the links of which it is the lower end.
  [[nodiscard]] std::vector<int> uplink_counts() const;

  [[nodiscard]] bool is_nic(int node) const { return node < nic_count(); }
  [[nodiscard]] int node_of_switch(int index) const { return nic_count() + index; }
  [[nodiscard]] const Switch& switch_at(int node) const { return switches[node - nic_count()]; }
  /// 0 for a NIC.
  [[nodiscard]] int tier_of(int node) const { return is_nic(node) ? 0 : switch_at(node).tier; }
  /// A NIC's place among those of its host.
  [[nodiscard]] int rail_of(int nic) const { return nic - hosts[nics[nic].host].first_nic; }
  [[nodiscard]] int pod_of(int nic) const { return hosts[nics[nic].host].pod; }

  [[nodiscard]] int sender_on(LinkDirection direction) const {
    return direction.is_up() ? links[direction.link()].lower : links[direction.link()].upper;
  }
  [[nodiscard]] int receiver_on(LinkDirection direction) const {
    return sender_on(direction.reversed());
  }

  /// `h3`, `h3/1` on a host with several NICs, or `leaf0`.
  [[nodiscard]] std::string node_name(int node) const;
  /// `h3-leaf0`, `leaf0-spine1`, or `leaf0-spine1#0` for one of parallel cables.
  [[nodiscard]] std::string link_name(int link) const;
  /// The links that adaptive routing treats as one: `leaf0-*` for all of leaf0's uplinks.
  [[nodiscard]] std::string link_group_name(int link) const;

  /// Whether the path between two NICs is known even where there are several.
  [[nodiscard]] bool has_exact_routes() const;
  /// Nothing if some host link has no rate.
  [[nodiscard]] std::optional<Rate> slowest_host_link() const;
  /// Nothing for a link between switches that may stand for any number of cables.
  [[nodiscard]] std::optional<Rate> known_rate(int link) const {
    return cables_known || is_nic(links[link].lower) ? links[link].rate : std::nullopt;
  }
};

inline LinkDirection direction_from(const Fabric& fabric, int link, int node) {
  return {link, node == fabric.links[link].lower};
}

/// Each node's links. A switch's links to other switches come before those to NICs.
class Adjacency {
 public:
  explicit Adjacency(const Fabric& fabric);

  struct Neighbour {
    int link;
    int node;
  };
  [[nodiscard]] std::span<const Neighbour> all(int node) const {
    return {&neighbours_[first_[node]], &neighbours_[first_[node + 1]]};
  }
  [[nodiscard]] std::span<const Neighbour> switches(int node) const {
    return all(node).first(switch_counts_[node]);
  }
  [[nodiscard]] std::span<const Neighbour> nics(int node) const {
    return all(node).subspan(switch_counts_[node]);
  }

 private:
  std::vector<int> first_;
  std::vector<int> switch_counts_;
  std::vector<Neighbour> neighbours_;
};

}  // namespace crosstalk
