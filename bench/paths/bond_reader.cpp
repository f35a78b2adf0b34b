#include "bench/paths/bond_reader.hpp"

#include <algorithm>
#include <list>
#include <thread>

#include "bench/counters/nic_counters.hpp"
#include "bench/host/bonds.hpp"
#include "core/files.hpp"

namespace crosstalk {
namespace {

BondMember describe_member(const std::string& interface) {
  const auto read = [&](const char* file) {
    return read_system_file(interface_folder(interface) / file).value_or("");
  };
  const NicDetails::Cable cable = read_cable(interface);
  BondMember member{.interface = interface,
                    .is_down = cable.is_down,
                    .is_standby = read("master/bonding/mode").starts_with("active-backup") &&
                                  read("bonding_slave/state") == "backup"};
  member.rate = cable.rate;
  return member;
}

/// An interface's own statistics leave out RoCE, which bypasses the kernel.
void read_wire_bytes(const NicCounters& counters, BondMember& member) {
  const CounterSet::Values values = counters.read();
  for (std::size_t row = 0; row < values.size(); ++row) {
    const std::string& meaning = counters.rows()[row].meaning;
    if (values[row] && meaning == "wire_bytes_in") member.bytes_in = values[row]->whole;
    if (values[row] && meaning == "wire_bytes_out") member.bytes_out = values[row]->whole;
  }
}

}  // namespace

std::vector<BondMember> read_bond_members(const Nic& nic, bool is_for_rdma) {
  std::vector<std::string> interfaces = cabled_interfaces(nic.name);
  // A bond that the NIC does not offload leaves each member an RDMA device of its own.
  std::erase_if(interfaces, [&](const std::string& interface) {
    const auto devices = entries_of(interface_folder(interface) / "device/infiniband");
    return is_for_rdma && nic.rdma && !devices.empty() &&
           std::ranges::count(devices, nic.rdma->device) == 0;
  });
  if (interfaces.size() < 2) return {};
  std::list<NicCounters> counters;
  Duration refresh{0};
  for (const std::string& interface : interfaces)
    for (const CounterRow& row : counters.emplace_back(NicPort{interface}).rows())
      refresh = std::max(refresh, Duration(row.refresh_ns.value_or(0)));
  std::this_thread::sleep_for(refresh);
  std::vector<BondMember> members;
  for (const NicCounters& own : counters)
    read_wire_bytes(own, members.emplace_back(describe_member(interfaces[members.size()])));
  return members;
}

}  // namespace crosstalk
