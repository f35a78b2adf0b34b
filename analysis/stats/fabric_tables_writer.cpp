#include <fmt/format.h>

#include <algorithm>

#include "analysis/stats/fabric_tables.hpp"
#include "record/lines.hpp"

namespace crosstalk {
namespace {

/// A `Fabric` marks what is unknown with a value, and a record with a null.
template <class Value>
std::optional<Value> null_if(const Value& value, const Value& unknown = {}) {
  return value == unknown ? std::nullopt : std::optional(value);
}

std::optional<std::string> guid_cell(std::uint64_t guid) {
  return guid == 0 ? std::nullopt : std::optional(fmt::format("{:016x}", guid));
}

std::optional<double> rate_cell(std::optional<Rate> rate) {
  return rate ? std::optional(rate->bits_per_second) : std::nullopt;
}

/// The row of /fabrics to fill, with no parts.
int empty_fabric_row(FabricTables& tables, bool traced) {
  const auto row = static_cast<int>(std::ranges::find(tables.fabrics, traced, &FabricRow::traced) -
                                    tables.fabrics.begin());
  if (row == std::ssize(tables.fabrics)) tables.fabrics.emplace_back();
  const auto is_own = [&](const auto& part) { return part.fabric == row; };
  std::apply([&](auto&... parts) { (std::erase_if(parts, is_own), ...); },
             FabricTables::parts_of(tables));
  return row;
}

void store_switches(FabricTables& tables, int row, const Fabric& fabric) {
  for (int index = 0; index < std::ssize(fabric.switches); ++index) {
    const Fabric::Switch& one = fabric.switches[index];
    const auto lids = static_cast<int>(one.port_by_lid.size());
    tables.switches.push_back({row, one.name, one.tier, null_if(one.ports), one.notional,
                               guid_cell(one.guid), cell_of(one.addresses), lids});
    for (int lid = 0; lid < lids; ++lid)
      if (one.port_by_lid[lid] != 0)
        tables.routes.push_back({row, index, lid, one.port_by_lid[lid]});
  }
}

void store_links(FabricTables& tables, int row, const Fabric& fabric) {
  for (std::size_t index = 0; index < fabric.links.size(); ++index) {
    const Fabric::Link& link = fabric.links[index];
    FabricLinkRow& added =
        tables.links.emplace_back(FabricLinkRow{row, link.lower, link.upper, rate_cell(link.rate),
                                                null_if(link.parallel, -1), link.notional});
    if (fabric.ports.empty()) continue;
    added.lower_port = fabric.ports[index].lower;
    added.upper_port = fabric.ports[index].upper;
  }
}

}  // namespace

void store_fabric(FabricTables& tables, FabricOrigin origin, const Fabric& fabric) {
  const bool traced = origin == FabricOrigin::traced;
  const int row = empty_fabric_row(tables, traced);
  std::vector<std::string> sides;
  sides.reserve(fabric.torus_shape.size());
  for (const int side : fabric.torus_shape) sides.push_back(std::to_string(side));
  tables.fabrics[row] = {.traced = traced,
                         .format = fabric.format,
                         .forwarding = std::string(name_of(fabric.forwarding)),
                         .routes_by_destination = fabric.routes_by_destination,
                         .cables_known = fabric.cables_known,
                         .in_host_rate_bps = rate_cell(fabric.in_host_rate),
                         .torus_shape = cell_of(sides),
                         .notes = cell_of(fabric.notes)};
  for (const Fabric::Host& host : fabric.hosts) tables.hosts.push_back({row, host.name, host.pod});
  for (const Fabric::Nic& nic : fabric.nics)
    tables.nics.push_back({row, nic.host, null_if(nic.leaf, -1), null_if(nic.device),
                           null_if(nic.port), null_if(nic.lid), guid_cell(nic.guid),
                           guid_cell(nic.port_guid)});
  store_switches(tables, row, fabric);
  store_links(tables, row, fabric);
  for (const Fabric::LeftOut& part : fabric.left_out)
    tables.left_out.push_back({row, part.what, part.switches, part.hosts, part.nics, part.links});
}

}  // namespace crosstalk
