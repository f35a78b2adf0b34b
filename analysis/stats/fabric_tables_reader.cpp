#include <algorithm>
#include <charconv>

#include "analysis/stats/fabric_tables.hpp"
#include "core/text.hpp"
#include "record/damage.hpp"
#include "record/lines.hpp"
#include "topology/fabric_structure.hpp"

namespace crosstalk {
namespace {

constexpr int lid_space = 1 << 16;

std::uint64_t guid_in(const std::optional<std::string>& cell) {
  if (!cell) return 0;
  std::uint64_t guid = 0;
  const char* const end = cell->data() + cell->size();
  const auto read = std::from_chars(cell->data(), end, guid, 16);
  require_intact(read.ec == std::errc{} && read.ptr == end, "a GUID is not a hexadecimal number");
  return guid;
}

std::optional<Rate> rate_in(std::optional<double> cell) {
  if (!cell) return std::nullopt;
  require_intact(*cell >= 1 && *cell < 1e24, "a rate of its fabric is impossible");
  return Rate{*cell};
}

/// Each step checks its rows against the parts that were read before.
class FabricTablesReader {
 public:
  FabricTablesReader(const FabricTables& tables, int row) : tables_(tables), row_(row) {}

  Fabric read() && {
    const FabricRow& own = tables_.fabrics[row_];
    fabric_ = {.format = own.format,
               .forwarding =
                   located("the record's fabric", [&] { return parse_forwarding(own.forwarding); }),
               .routes_by_destination = own.routes_by_destination,
               .in_host_rate = rate_in(own.in_host_rate_bps),
               .cables_known = own.cables_known,
               .notes = entries_of(own.notes)};
    read_hosts();
    read_switches();
    read_routes();
    read_nics();
    read_links();
    read_torus(own.torus_shape);
    for_own(tables_.left_out, [&](const FabricLeftOutRow& part) {
      fabric_.left_out.push_back({part.what, part.switches, part.hosts, part.nics, part.links});
    });
    return std::move(fabric_);
  }

 private:
  template <class Row, class Visit>
  void for_own(const std::vector<Row>& rows, Visit visit) const {
    for (const Row& each : rows)
      if (each.fabric == row_) visit(each);
  }

  void read_hosts() {
    for_own(tables_.hosts, [&](const FabricHostRow& host) {
      fabric_.hosts.push_back({.name = host.name, .pod = host.pod});
    });
    require_intact(!fabric_.hosts.empty() || tables_.fabrics[row_].traced,
                   "its fabric has no host");
    for (const Fabric::Host& host : fabric_.hosts)
      require_intact(is_row_of(host.pod, fabric_.hosts), "a host is in no pod");
  }

  void read_switches() {
    // A few rows must not claim all memory.
    std::int64_t entries_left = std::int64_t{1} << 30;
    for_own(tables_.switches, [&](const FabricSwitchRow& one) {
      // A chain has as many tiers as switches.
      require_intact(one.tier >= 1 && one.tier <= most_tiers + std::ssize(tables_.switches),
                     "a switch is in no tier");
      require_intact(one.ports.value_or(0) >= 0, "a switch has a negative number of ports");
      entries_left -= one.lids;
      require_intact(one.lids >= 0 && one.lids <= lid_space && entries_left >= 0,
                     "a forwarding table has an impossible length");
      fabric_.switches.push_back({one.name, one.tier, one.ports.value_or(0), one.notional,
                                  guid_in(one.guid), entries_of(one.addresses),
                                  std::vector<std::uint8_t>(one.lids)});
    });
  }

  void read_routes() {
    for_own(tables_.routes, [&](const FabricRouteRow& route) {
      require_intact(is_row_of(route.switch_index, fabric_.switches),
                     "a route belongs to no switch");
      std::vector<std::uint8_t>& table = fabric_.switches[route.switch_index].port_by_lid;
      require_intact(is_row_of(route.lid, table) && route.port >= 0 && route.port <= UINT8_MAX,
                     "a route has an impossible LID or port");
      table[route.lid] = static_cast<std::uint8_t>(route.port);
    });
  }

  void read_nics() {
    for_own(tables_.nics, [&](const FabricNicRow& nic) {
      require_intact(is_row_of(nic.host, fabric_.hosts), "a NIC belongs to no host");
      require_intact(fabric_.nics.empty() || fabric_.nics.back().host <= nic.host,
                     "the NICs are not in the order of their hosts");
      require_intact(!nic.leaf || is_row_of(*nic.leaf, fabric_.switches),
                     "a NIC's leaf is no switch");
      const int lid = nic.lid.value_or(0);
      require_intact(lid >= 0 && lid < lid_space, "a NIC has an impossible LID");
      Fabric::Host& host = fabric_.hosts[nic.host];
      if (host.nic_count++ == 0) host.first_nic = fabric_.nic_count();
      fabric_.nics.push_back({nic.host, nic.leaf.value_or(-1), nic.device.value_or(""),
                              nic.port.value_or(0), lid, guid_in(nic.guid),
                              guid_in(nic.port_guid)});
    });
    require_intact(std::ranges::count(fabric_.hosts, 0, &Fabric::Host::nic_count) == 0,
                   "a host has no NIC");
  }

  void read_links() {
    const auto is_node = [&](int node) { return node >= 0 && node < fabric_.node_count(); };
    for_own(tables_.links, [&](const FabricLinkRow& link) {
      require_intact(is_node(link.lower) && is_node(link.upper), "a link ends at no node");
      fabric_.links.push_back({link.lower, link.upper, rate_in(link.rate_bps),
                               link.parallel.value_or(-1), link.notional});
      if (link.lower_port && link.upper_port)
        fabric_.ports.push_back({*link.lower_port, *link.upper_port});
    });
    require_intact(fabric_.ports.empty() || fabric_.ports.size() == fabric_.links.size(),
                   "only some links have their ports");
  }

  void read_torus(std::string_view cell) {
    if (cell.empty()) return;
    constexpr std::string_view complaint = "the torus's shape does not match its hosts";
    std::int64_t nodes = 1;
    for (const std::string& text : entries_of(cell)) {
      const std::int64_t side = to_integer(text).value_or(0);
      require_intact(side >= 1 && side <= fabric_.host_count() / nodes, complaint);
      nodes *= side;
      fabric_.torus_shape.push_back(static_cast<int>(side));
    }
    require_intact(nodes == fabric_.host_count() && nodes == fabric_.nic_count() &&
                       nodes == std::ssize(fabric_.switches),
                   complaint);
  }

  const FabricTables& tables_;
  int row_;
  Fabric fabric_;
};

}  // namespace

std::optional<Fabric> stored_fabric(const FabricTables& tables, FabricOrigin origin) {
  const auto has_fabric = [&](const auto& part) { return is_row_of(part.fabric, tables.fabrics); };
  require_intact(
      std::apply(
          [&](const auto&... parts) { return (std::ranges::all_of(parts, has_fabric) && ...); },
          FabricTables::parts_of(tables)),
      "a host, NIC, switch or link belongs to no fabric");
  const auto found =
      std::ranges::find(tables.fabrics, origin == FabricOrigin::traced, &FabricRow::traced);
  if (found == tables.fabrics.end()) return std::nullopt;
  return FabricTablesReader(tables, static_cast<int>(found - tables.fabrics.begin())).read();
}

}  // namespace crosstalk
