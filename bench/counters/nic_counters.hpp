#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "bench/counters/counter_defs.hpp"
#include "bench/counters/counter_set.hpp"
#include "bench/counters/ethtool.hpp"
#include "bench/host/dcb.hpp"
#include "bench/host/machine.hpp"

namespace crosstalk {

/// Where a NIC's counters come from.
struct NicReaders {
  std::filesystem::path sysfs = sysfs_root();
  std::function<std::optional<EthtoolStatistics>(const std::string&)> ethtool = read_ethtool;
  std::function<std::optional<DcbState>(const std::string&)> dcb = read_dcb;
};

/// What a NIC's driver counts. Every meaning has at least one row, if only to say why it is absent.
class NicCounters : public CounterSet {
 public:
  explicit NicCounters(NicPort nic, NicReaders readers = {});

  [[nodiscard]] Values read() const override;

 private:
  /// How to fetch one row's value.
  struct Probe {
    CounterSource source;
    std::string place;  ///< a folder, or an interface
    std::string name;
  };
  class Snapshot;
  class Finder;

  NicReaders readers_;
  std::vector<std::optional<Probe>> probes_;
};

/// The meanings that a run would record for a NIC, the kernel's included.
struct CounterAvailability {
  std::vector<std::string> readable;
  std::map<std::string, std::vector<std::string>> absent;  ///< by the reason
};
CounterAvailability check_counters(const NicPort& nic);

/// What the link's error counters hold now, by their meanings.
std::map<std::string, std::int64_t> read_link_errors(const NicPort& nic);

}  // namespace crosstalk
