#pragma once

#include <map>
#include <string>

#include "topology/formats/assembly.hpp"

namespace crosstalk {

inline constexpr int highest_lid = 0xffff;
inline constexpr int highest_port = 255;
inline constexpr int most_lanes = 12;

/// The payload rate of a link such as 4 × "HDR", or nothing for an unknown speed.
std::optional<Rate> infiniband_rate(int lanes, std::string_view speed);
/// The name of the speed whose lanes signal at so many Gb/s, or empty.
std::string_view infiniband_speed(double lane_gbps);

/// Comments, chassis headings, and what the tools print when a node does not answer.
bool is_aside(std::string_view line);

/// What the InfiniBand tools say of a subnet. They list each cable from both ends.
class Subnet {
 public:
  enum class Kind { adapter, network_switch, router };
  struct Port {
    int lid = 0;
    std::uint64_t guid = 0;
  };
  struct Node {
    Kind kind = Kind::adapter;
    std::string description;
    std::uint64_t guid = 0;
    std::uint64_t system_guid = 0;
    int port_count = 0;
    bool is_listed = false;  ///< in its own right, and not only as another's peer
    std::map<int, Port> ports;
  };
  struct End {
    std::uint64_t node;
    int port;

    auto operator<=>(const End&) const = default;
  };

  /// `key` is any GUID that the format gives for the node every time.
  Node& node(std::uint64_t key) { return nodes_[key]; }
  void connect(End one, End other, std::optional<Rate> rate);

  [[nodiscard]] Assembly assemble() const;

 private:
  struct Cable {
    End peer;
    std::optional<Rate> rate;
  };

  [[nodiscard]] std::map<End, Assembly::Part> add_adapters(Assembly& assembly) const;
  [[nodiscard]] std::map<std::uint64_t, Assembly::Part> add_switches(Assembly& assembly) const;
  void add_notes(Fabric& fabric) const;

  std::map<std::uint64_t, Node> nodes_;
  std::map<End, Cable> cables_;  ///< from each end
  int disputed_rates_ = 0;
};

}  // namespace crosstalk
