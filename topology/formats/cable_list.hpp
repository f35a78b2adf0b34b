#pragma once

#include <map>
#include <string>
#include <vector>

#include "topology/fabric_parameters.hpp"
#include "topology/formats/assembly.hpp"

namespace crosstalk {

enum class DeviceRole { unknown, host, network_switch, management };

/// Cables between named ports of named devices, which a file need not say are hosts or switches.
class CableList {
 public:
  /// For words such as "leaf", "server" or "oob-switch".
  static DeviceRole role_called(std::string_view word);

  struct Device {
    std::string name;
    std::string origin;
    DeviceRole role = DeviceRole::unknown;
    std::vector<std::string> addresses;
    std::vector<std::string> ports;  ///< of its cables
  };
  struct End {
    std::string device;
    std::string port;
  };

  /// Names ignore case.
  Device& device(const std::string& name, const std::string& origin);
  void add_address(const std::string& name, const std::string& address, const std::string& origin);
  /// A cable may be given again, from either end.
  void connect(const End& one, const End& other, std::optional<Rate> rate,
               const std::string& origin);

  /// The list has only first hops: some network that it does not describe joins the switches.
  bool joins_switches_above = false;
  std::vector<std::string> notes;  ///< for the fabric

  /// `hosts=` and `switches=` among the parameters overrule the file.
  Assembly assemble(const Parameters& parameters) &&;

 private:
  struct Cable {
    End one;
    End other;
    std::optional<Rate> rate;
    std::string origin;
  };

  Device& at(const End& end);
  void assign_roles(const Parameters& parameters);
  void find_management();
  Assembly::End place(Assembly& assembly, const End& end, const End& peer);

  std::map<std::string, Device> devices_;
  std::vector<Cable> cables_;
  std::map<std::pair<std::string, std::string>, std::size_t> cable_at_;
  std::map<std::string, Assembly::Part> switches_;
};

// By the words in a port's name.
bool is_switch_port(const std::string& port);
bool is_host_port(const std::string& port);
bool is_management_port(const std::string& port);

/// "400G", "400GbE" and "100M" are bits a second, as are the usual spellings.
Rate parse_link_speed(std::string_view text);

}  // namespace crosstalk
