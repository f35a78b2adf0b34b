#include "bench/counters/nic_counters.hpp"

#include <algorithm>
#include <array>

#include "bench/counters/kernel_counters.hpp"
#include "bench/host/bonds.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "probing/nic_family.hpp"

namespace crosstalk {
namespace {

namespace fs = std::filesystem;
using enum CounterSource;

constexpr int priority_count = 8;

std::string replaced(std::string_view text, char mark, std::string_view with) {
  std::string result(text);
  if (const auto at = result.find(mark); at != std::string::npos) result.replace(at, 1, with);
  return result;
}

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

}  // namespace

/// One look at a NIC, which asks ethtool and DCB at most once for each interface.
class NicCounters::Snapshot {
 public:
  explicit Snapshot(const NicReaders& readers) : readers_(readers) {}

  const std::optional<EthtoolStatistics>& statistics(const std::string& port_name) {
    const auto [entry, is_new] = statistics_.try_emplace(port_name);
    if (is_new) entry->second = readers_.ethtool(port_name);
    return entry->second;
  }

  const std::optional<DcbState>& pfc(const std::string& port_name) {
    statistics(port_name);  // mlx5 refreshes DCB's counts only then
    const auto [entry, is_new] = pfc_.try_emplace(port_name);
    if (is_new) entry->second = readers_.dcb(port_name);
    return entry->second;
  }

  std::optional<CounterValue> value(const Probe& probe) {
    if (probe.source == ethtool) {
      const auto& all = statistics(probe.place);
      return all ? whole_value(all->find(probe.name)) : std::nullopt;
    }
    if (probe.source == dcb) {
      const auto& state = pfc(probe.place);
      if (!state) return std::nullopt;
      const auto& counts =
          probe.name.starts_with("rx") ? state->pauses_received : state->pauses_sent;
      return whole_value(static_cast<std::int64_t>(counts.at(probe.name.back() - '0')));
    }
    return whole_value(
        to_integer(read_system_file(fs::path(probe.place) / probe.name).value_or("")));
  }

 private:
  const NicReaders& readers_;
  std::map<std::string, std::optional<EthtoolStatistics>> statistics_;
  std::map<std::string, std::optional<DcbState>> pfc_;
};

/// Finds out how one NIC spells each meaning, or why it does not.
class NicCounters::Finder {
 public:
  struct Found {
    Probe probe;
    CounterRow row;
  };

  Finder(const NicPort& nic, const NicReaders& readers)
      : net_(readers.sysfs / sysfs_interfaces), snapshot_(readers) {
    if (nic.rdma_device) {
      rdma_folder_ = readers.sysfs / "class/infiniband" / *nic.rdma_device / "ports" /
                     std::to_string(nic.rdma_port.value_or(1));
      is_infiniband_ = read_system_file(rdma_folder_ / "link_layer") == "InfiniBand";
    }
    // An IPoIB interface lists Ethernet's counters too, and leaves them at zero.
    if (nic.has_interface() && !is_infiniband_) ports_ = cabled_interfaces(nic.name, net_);
    std::ranges::sort(ports_);
  }

  std::vector<Found> find(const CounterDef& meaning, std::string_view direction) {
    unreadable_.clear();
    for (const DriverCounter& driver_counter : meaning.driver_counters) {
      std::vector<Found> found;
      for (const std::string& place : places_of(driver_counter))
        for (const auto name : words(driver_counter.names))
          add_found(found, driver_counter, place, replaced(name, '*', direction));
      if (!found.empty()) return found;
    }
    return {};
  }

  /// Of the meaning that `find` has just failed on.
  std::string explain_absence(const CounterDef& meaning) {
    if (!unreadable_.empty()) return unreadable_;
    std::vector<std::string> reasons;
    for (const DriverCounter& driver_counter : meaning.driver_counters) {
      std::string reason = explain(driver_counter.source);
      if (!reason.empty() && std::ranges::find(reasons, reason) == reasons.end())
        reasons.push_back(std::move(reason));
    }
    if (!reasons.empty()) return join(reasons, ", and ");
    return is_infiniband_ ? "the port is InfiniBand, which offers no such counter"
                          : "only InfiniBand ports count it";
  }

 private:
  std::vector<std::string> places_of(const DriverCounter& driver_counter) {
    std::vector<std::string> places;
    if (driver_counter.source == hw_counters || driver_counter.source == port ||
        driver_counter.source == ib_port) {
      if (!rdma_folder_.empty() && (driver_counter.source != ib_port || is_infiniband_))
        places.push_back(folder_of(driver_counter.source).string());
      return places;
    }
    for (const std::string& name : ports_) {
      if (driver_counter.source == interface) {
        if (is_there(net_ / name / "device")) places.push_back((net_ / name).string());
      } else if (!driver_counter.is_of_function && cannot_read_port(name)) {
        continue;
      } else if (driver_counter.source == dcb
                     ? counts_in_dcb(name)
                     : driver_counter.driver.empty() || driver_counter.driver == driver_of(name)) {
        places.push_back(name);
      }
    }
    return places;
  }

  void add_found(std::vector<Found>& found, const DriverCounter& driver_counter,
                 const std::string& place, const std::string& pattern) {
    const bool has_priorities = pattern.find('#') != std::string::npos;
    for (int priority = 0; priority < (has_priorities ? priority_count : 1); ++priority) {
      const Probe probe{driver_counter.source, place,
                        replaced(pattern, '#', std::to_string(priority))};
      if (!snapshot_.value(probe)) {
        note_unreadable(probe);
        continue;
      }
      CounterRow row{.source = describe(probe)};
      if (has_priorities) row.priority = priority;
      if (driver_counter.scale != 1) row.scale = driver_counter.scale;
      if (driver_counter.wraps_at != 0) row.wraps_at = driver_counter.wraps_at;
      if (driver_counter.sticks_at != 0) row.sticks_at = driver_counter.sticks_at;
      if (const auto refresh = refresh_of(probe)) row.refresh_ns = refresh->count();
      found.push_back({probe, std::move(row)});
    }
  }

  void note_unreadable(const Probe& probe) {
    const fs::path file = fs::path(probe.place) / probe.name;
    if (probe.source == ethtool || probe.source == dcb || !is_there(file)) return;
    const std::string folder = file.parent_path().filename().string();
    const auto text = read_system_file(file);
    unreadable_ = text ? fmt::format("its file in {}/ reads '{}'", folder, text->substr(0, 40))
                       : fmt::format("its file in {}/ cannot be read: {}", folder, errno_text());
  }

  std::string describe(const Probe& probe) {
    if (probe.source == ethtool)
      return fmt::format("{} {} {}",
                         driver_of(probe.place) == emulated_driver ? "emulated" : "ethtool",
                         probe.place, probe.name);
    if (probe.source != dcb) return (fs::path(probe.place) / probe.name).string();
    return fmt::format("dcb {} {}[{}]", probe.place,
                       probe.name.starts_with("rx") ? "indications" : "requests",
                       probe.name.back());
  }

  std::optional<Duration> refresh_of(const Probe& probe) {
    using std::chrono::milliseconds;
    if (probe.source == hw_counters) {
      constexpr std::int64_t longest = 10'000;  // the kernel's own limit
      const auto lifespan = snapshot_.value({hw_counters, probe.place, "lifespan"});
      // bnxt_re's firmware writes its traffic counts once a second.
      const bool is_slow = is_there(fs::path(probe.place) / "rx_roce_discards") &&
                           (probe.name.ends_with("x_bytes") || probe.name.ends_with("x_pkts") ||
                            probe.name.ends_with("_discards"));
      return milliseconds((lifespan ? std::min(lifespan->whole, longest) : 10) +
                          (is_slow ? 1000 : 0));
    }
    if (probe.source != ethtool && probe.source != dcb) return std::nullopt;
    const std::string driver = driver_of(probe.place);
    const auto usual = nic_family(driver).ethtool_refresh;
    if (!usual && driver != emulated_driver) return std::nullopt;
    const auto& stated = snapshot_.statistics(probe.place).value().refresh;
    return stated ? stated : usual;
  }

  /// mlx5 lists the physical port's counters on a virtual function too, and leaves them at 0.
  bool cannot_read_port(const std::string& name) {
    const auto& all = snapshot_.statistics(name);
    if (!all || all->find("rx_bytes_phy") != 0 || all->find("tx_bytes_phy") != 0) return false;
    return is_there(net_ / name / "device/physfn") ||
           std::ranges::any_of(words("tx_vport_rdma_unicast_bytes tx_vport_unicast_bytes "
                                     "tx_vport_multicast_bytes tx_vport_broadcast_bytes"),
                               [&](std::string_view sent) { return all->find(sent) > 0; });
  }

  bool counts_in_dcb(const std::string& name) {
    const auto& state = snapshot_.pfc(name);
    constexpr std::array<std::uint64_t, priority_count> none{};
    return state && (state->pauses_received != none || state->pauses_sent != none ||
                     nic_family(driver_of(name)).counts_pauses_in_dcb);
  }

  std::string driver_of(const std::string& name) {
    const auto& statistics = snapshot_.statistics(name);
    return statistics ? statistics->driver : "";
  }

  [[nodiscard]] fs::path folder_of(CounterSource source) const {
    return rdma_folder_ / (source == hw_counters ? "hw_counters" : "counters");
  }

  /// Empty where the source does not apply to this kind of port, or another speaks for it.
  std::string explain(CounterSource source) {
    if (source == ethtool && !is_infiniband_) {
      if (ports_.empty()) return "the RDMA port has no network interface";
      if (cannot_read_port(ports_.front()))
        return "the NIC is a virtual function, which cannot read its port's counters";
      const std::string driver = driver_of(ports_.front());
      return driver.empty() ? "the interface gives no ethtool statistics"
                            : fmt::format("{}'s ethtool statistics do not have it", driver);
    }
    if (source != hw_counters && source != port && (source != ib_port || !is_infiniband_))
      return "";
    if (rdma_folder_.empty()) return "the NIC has no RDMA device";
    if (!is_there(folder_of(hw_counters)) && !is_there(folder_of(port)))
      return "the RDMA port shows no counters in sysfs, as happens in a container";
    return "the RDMA driver does not offer it";
  }

  fs::path net_;
  fs::path rdma_folder_;
  bool is_infiniband_ = false;
  std::vector<std::string> ports_;
  Snapshot snapshot_;
  std::string unreadable_;
};

NicCounters::NicCounters(NicPort nic, NicReaders readers) : readers_(std::move(readers)) {
  Finder finder(nic, readers_);
  const auto add = [&](const CounterDef& meaning, std::string_view way,
                       std::string_view direction) {
    const auto add_named = [&](CounterRow row, std::optional<Probe> probe) {
      row.nic = nic.name;
      row.rdma_port = nic.rdma_port;
      row.meaning = replaced(meaning.name, '*', way);
      row.units = meaning.units;
      add_row(std::move(row));
      probes_.push_back(std::move(probe));
    };
    const auto found = finder.find(meaning, direction);
    for (const Finder::Found& each : found) add_named(each.row, each.probe);
    if (found.empty()) add_named({.absent_because = finder.explain_absence(meaning)}, std::nullopt);
  };
  for (const CounterDef& meaning : nic_counter_defs()) {
    add(meaning, "in", "rx");
    if (meaning.name.ends_with('*')) add(meaning, "out", "tx");
  }
}

CounterSet::Values NicCounters::read() const {
  Snapshot snapshot(readers_);
  Values values;
  values.reserve(probes_.size());
  for (const auto& probe : probes_) values.push_back(probe ? snapshot.value(*probe) : std::nullopt);
  return values;
}

CounterAvailability check_counters(const NicPort& nic) {
  CounterAvailability availability;
  const auto add = [&](const CounterSet& counters) {
    for (const CounterRow& row : counters.rows()) {
      auto& list =
          row.absent_because ? availability.absent[*row.absent_because] : availability.readable;
      if (list.empty() || list.back() != row.meaning) list.push_back(row.meaning);
    }
  };
  add(InterfaceCounters({nic}));
  add(ProtocolCounters());
  add(NicCounters(nic));
  return availability;
}

std::map<std::string, std::int64_t> read_link_errors(const NicPort& nic) {
  const NicCounters counters(nic);
  const CounterSet::Values values = counters.read();
  std::map<std::string, std::int64_t> counts;
  for (const CounterDef& meaning : nic_counter_defs())
    for (std::size_t row = 0; row < values.size(); ++row)
      if (const auto& value = values[row];
          value && meaning.counts_link_errors && counters.rows()[row].meaning == meaning.name)
        counts[std::string(meaning.name)] += value->whole;
  return counts;
}

}  // namespace crosstalk
