#include <bitset>
#include <unordered_map>

#include "core/text.hpp"
#include "topology/formats/formats.hpp"
#include "topology/formats/infiniband.hpp"

namespace crosstalk {
namespace {

constexpr std::string_view same_time = "dump the topology and the tables at the same time";

class TableReader {
 public:
  explicit TableReader(Fabric& fabric) : fabric_(fabric), adjacency_(fabric) {
    for (int index = 0; index < std::ssize(fabric.switches); ++index)
      switch_with_[fabric.switches[index].guid] = index;
    for (int nic = 0; nic < fabric.nic_count(); ++nic)
      if (fabric.nics[nic].port_guid != 0) nic_with_[fabric.nics[nic].port_guid] = nic;
    for (const Fabric::Nic& nic : fabric.nics) is_nic_lid_.set(nic.lid);
  }

  void read(std::string_view line) {
    Scanner scanner(line);
    if (marks_forwarding_tables(line))
      begin_table(scanner);
    else if (line.starts_with("Multicast"))
      throw InputError("these are multicast tables; give the unicast ones");
    else if (line.starts_with("0x"))
      read_row(scanner);
  }

 private:
  void begin_table(Scanner& scanner) {
    if (!scanner.skip_past(" guid ")) scanner.until("Switch");
    const std::uint64_t guid = scanner.hexadecimal("the switch's GUID");
    const auto found = switch_with_.find(guid);
    if (found == switch_with_.end() || guid == 0)
      throw InputError("the topology has no switch with GUID {:#018x}; {}", guid, same_time);
    switch_ = found->second;
    fabric_.switches[switch_].port_by_lid.assign(1, 0);
    is_cabled_.reset();
    const int node = fabric_.node_of_switch(switch_);
    for (const auto& neighbour : adjacency_.all(node)) {
      if (fabric_.ports.empty()) break;
      const Fabric::Ports& ports = fabric_.ports[neighbour.link];
      const auto port =
          to_integer(fabric_.links[neighbour.link].lower == node ? ports.lower : ports.upper);
      if (port && *port >= 0 && *port <= highest_port) is_cabled_.set(*port);
    }
  }

  void read_row(Scanner& scanner) {
    if (switch_ < 0) throw InputError("this row has no switch's heading above it");
    const std::uint64_t lid = scanner.hexadecimal("a LID");
    if (lid > highest_lid) throw InputError("{:#x} is too large for a LID", lid);
    scanner.take(":");
    if (scanner.take("UNREACHABLE")) return;
    const int port = scanner.number("a port number", highest_port);
    if (port == highest_port || lid == 0) return;
    if (!is_nic_lid_[lid] && !(is_further_lid(lid) && is_cabled_[port])) return;
    if (is_nic_lid_[lid] && scanner.skip_past("portguid"))
      check_owner(scanner.hexadecimal("a GUID"), lid);
    Fabric::Switch& owner = fabric_.switches[switch_];
    if (!is_cabled_[port])
      throw InputError("LID {:#06x} leaves {} by port {}, which has no cable in the topology; {}",
                       lid, owner.name, port, same_time);
    if (owner.port_by_lid.size() <= lid) owner.port_by_lid.resize(lid + 1);
    owner.port_by_lid[lid] = static_cast<std::uint8_t>(port);
  }

  /// With an LMC, a NIC's LID begins an aligned run of up to 128, each of which has its own path.
  [[nodiscard]] bool is_further_lid(std::uint64_t lid) const {
    for (int lmc = 1; lmc <= 7; ++lmc)
      if (const std::uint64_t base = lid >> lmc << lmc; base != 0 && is_nic_lid_[base]) return true;
    return false;
  }

  void check_owner(std::uint64_t guid, std::uint64_t lid) const {
    const auto found = nic_with_.find(guid);
    if (found == nic_with_.end() || std::cmp_equal(fabric_.nics[found->second].lid, lid)) return;
    throw InputError("{} has LID {} here and {} in the topology; {}",
                     fabric_.node_name(found->second), lid, fabric_.nics[found->second].lid,
                     same_time);
  }

  Fabric& fabric_;
  Adjacency adjacency_;
  std::unordered_map<std::uint64_t, int> switch_with_;
  std::unordered_map<std::uint64_t, int> nic_with_;
  std::bitset<highest_lid + 1> is_nic_lid_;
  int switch_ = -1;
  std::bitset<highest_port + 1> is_cabled_;
};

}  // namespace

bool marks_forwarding_tables(std::string_view line) {
  return line.starts_with("Unicast lids") || line.starts_with("dump_ucast_routes:") ||
         line.starts_with("osm_ucast_mgr_dump_ucast_routes:");
}

void read_forwarding_tables(TextFiles files, Fabric& fabric) {
  TableReader reader(fabric);
  for (const TextFile& file : files)
    for_each_line(file, [&](std::string_view line, int /*number*/) { reader.read(line); });
  fabric.forwarding = Forwarding::static_routes;
  fabric.routes_by_destination = false;
}

}  // namespace crosstalk
