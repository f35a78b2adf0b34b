#pragma once

#include <span>
#include <string_view>

namespace crosstalk {

enum class CounterSource {
  hw_counters,  ///< the RDMA port's folder of that name
  port,         ///< its `counters/`
  ib_port,      ///< the same, for a counter that Ethernet ports leave at zero
  ethtool,
  dcb,
  interface,  ///< a file in the folder of a physical interface
};

/// One way in which drivers offer a meaning.
struct DriverCounter {
  CounterSource source;
  /// Separated by spaces; those that the NIC has add up. `*` is rx or tx, and `#` each priority.
  std::string_view names;
  int scale = 1;
  int wraps_at = 0;             ///< bits
  int sticks_at = 0;            ///< bits
  std::string_view driver;      ///< where other drivers mean something else by the name
  bool is_of_function = false;  ///< in ethtool, but the PCI function's and not the port's
};

struct CounterDef {
  std::string_view name;  ///< `*` is in or out
  std::string_view units;
  std::initializer_list<DriverCounter> driver_counters;  ///< the first that a NIC has is read
  bool counts_link_errors = false;
};

std::span<const CounterDef> nic_counter_defs();

}  // namespace crosstalk
