#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "topology/fabric.hpp"

namespace crosstalk {

/// Refuses a name that is empty, too long, or not printable UTF-8.
void check_name(std::string_view name);

/// A fabric's parts as a file gives them: in any order, and some of them unwanted.
class Assembly {
 public:
  struct Part {
    bool is_nic = false;
    int index = 0;

    auto operator<=>(const Part&) const = default;
  };
  struct End {
    Part part;
    std::string port;
  };

  Part add_switch(Fabric::Switch added);
  Part add_nic(const std::string& host, Fabric::Nic added);
  void add_cable(End one, End other, std::optional<Rate> rate, bool notional = false);

  /// Its cables go too.
  void leave_out(Part part, const std::string& what);
  /// The tally for `what`, for parts that were never added.
  Fabric::LeftOut& left_out(const std::string& what);
  /// Hosts or switches, by name.
  void leave_out_named(const std::vector<std::string>& names);
  /// Keeps only the NICs with these device names, in this order on each host.
  void keep_devices(const std::vector<std::string>& devices);

  /// Holds the format, the notes and such until the parts join them.
  Fabric fabric;
  /// Otherwise hosts, NICs and switches are put in order of their names.
  bool keeps_order = false;

  Fabric finish() &&;

 private:
  struct Cable {
    End one;
    End other;
    std::optional<Rate> rate;
    bool notional;
  };

  void order_nics(std::vector<int>& nics) const;
  std::vector<int> place_hosts();
  std::vector<int> place_switches();
  void place_cables(const std::vector<int>& nic_nodes, const std::vector<int>& switch_nodes);

  std::vector<std::string> hosts_;
  std::unordered_map<std::string, int> host_named_;
  std::vector<Fabric::Nic> nics_;
  std::vector<Fabric::Switch> switches_;
  std::vector<Cable> cables_;
  std::map<Part, std::string> unwanted_;
  std::vector<std::string> device_order_;
};

}  // namespace crosstalk
