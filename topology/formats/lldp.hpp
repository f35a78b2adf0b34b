#pragma once

#include <set>
#include <string>
#include <vector>

#include "topology/formats/cable_list.hpp"

namespace crosstalk {

/// What one machine sees on one of its interfaces.
struct LldpNeighbour {
  std::string file;
  std::string reporter;
  std::string interface;
  std::string chassis_id;
  std::string name;
  std::string port;
  std::vector<std::string> addresses;
  bool is_station = false;  ///< which a host that forwards IP may not claim to be
};

/// A port known by a MAC address or a local number has its name in the description.
std::string lldp_port_name(const std::string& id_type, const std::string& id,
                           const std::string& description);

/// The neighbours of all the machines that gave a file, in either format.
class LldpNeighbours {
 public:
  void add_reporter(const std::string& name);
  void add(LldpNeighbour neighbour) { neighbours_.push_back(std::move(neighbour)); }
  Assembly assemble(const Parameters& parameters) &&;

 private:
  void name_chassis();
  [[nodiscard]] DeviceRole role_once_seen(const LldpNeighbour& seen, DeviceRole so_far,
                                          const std::set<std::string>& switches) const;
  [[nodiscard]] std::set<std::string> reporters_with_switch_ports() const;
  [[nodiscard]] std::vector<std::string> stand_ins_for_hosts(std::set<std::string> switches) const;

  std::vector<LldpNeighbour> neighbours_;
  std::set<std::string> reporters_;
};

}  // namespace crosstalk
