#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "record/table.hpp"

// A fabric's graph. Hosts, NICs and switches are numbered from 0 within their fabric, in the order
// of their rows. A node is a NIC's number, or the count of NICs plus a switch's number.
namespace crosstalk {

struct FabricRow {
  bool traced = false;  ///< by `accept`, where the run was given no fabric
  std::string format;
  std::string forwarding;
  bool routes_by_destination = false;
  bool cables_known = true;
  std::optional<double> in_host_rate_bps;
  std::string torus_shape;  ///< one side to a line
  std::string notes;        ///< one to a line

  static constexpr std::string_view table = "fabrics";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(
        column("traced", &FabricRow::traced, "flag"), column("format", &FabricRow::format),
        column("forwarding", &FabricRow::forwarding),
        column("routes_by_destination", &FabricRow::routes_by_destination, "flag"),
        column("cables_known", &FabricRow::cables_known, "flag"),
        column("in_host_rate_bps", &FabricRow::in_host_rate_bps, "b/s"),
        column("torus_shape", &FabricRow::torus_shape), column("notes", &FabricRow::notes));
  }
};

struct FabricHostRow {
  std::int32_t fabric = 0;
  std::string name;
  std::int32_t pod = 0;

  static constexpr std::string_view table = "fabric_hosts";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(column("fabric", &FabricHostRow::fabric, "row of /fabrics"),
                       column("name", &FabricHostRow::name), column("pod", &FabricHostRow::pod));
  }
};

/// In the order of their hosts, each of which has at least one.
struct FabricNicRow {
  std::int32_t fabric = 0;
  std::int32_t host = 0;
  std::optional<std::int32_t> leaf;
  std::optional<std::string> device;
  std::optional<std::int32_t> port;
  std::optional<std::int32_t> lid;
  std::optional<std::string> guid;  ///< 16 hexadecimal digits
  std::optional<std::string> port_guid;

  static constexpr std::string_view table = "fabric_nics";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(column("fabric", &FabricNicRow::fabric, "row of /fabrics"),
                       column("host", &FabricNicRow::host, "host of the fabric"),
                       column("leaf", &FabricNicRow::leaf, "switch of the fabric"),
                       column("device", &FabricNicRow::device), column("port", &FabricNicRow::port),
                       column("lid", &FabricNicRow::lid), column("guid", &FabricNicRow::guid),
                       column("port_guid", &FabricNicRow::port_guid));
  }
};

struct FabricSwitchRow {
  std::int32_t fabric = 0;
  std::string name;
  std::int32_t tier = 0;
  std::optional<std::int32_t> ports;
  bool notional = false;
  std::optional<std::string> guid;
  std::string addresses;  ///< one to a line
  std::int32_t lids = 0;  ///< the length of its forwarding table

  static constexpr std::string_view table = "fabric_switches";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(
        column("fabric", &FabricSwitchRow::fabric, "row of /fabrics"),
        column("name", &FabricSwitchRow::name), column("tier", &FabricSwitchRow::tier),
        column("ports", &FabricSwitchRow::ports, "ports"),
        column("notional", &FabricSwitchRow::notional, "flag"),
        column("guid", &FabricSwitchRow::guid), column("addresses", &FabricSwitchRow::addresses),
        column("lids", &FabricSwitchRow::lids, "LIDs"));
  }
};

struct FabricLinkRow {
  std::int32_t fabric = 0;
  std::int32_t lower = 0;  ///< the end nearer the hosts
  std::int32_t upper = 0;
  std::optional<double> rate_bps;
  std::optional<std::int32_t> parallel;  ///< its number among the cables between these two nodes
  bool notional = false;
  std::optional<std::string> lower_port;
  std::optional<std::string> upper_port;

  static constexpr std::string_view table = "fabric_links";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(column("fabric", &FabricLinkRow::fabric, "row of /fabrics"),
                       column("lower", &FabricLinkRow::lower, "node of the fabric"),
                       column("upper", &FabricLinkRow::upper, "node of the fabric"),
                       column("rate_bps", &FabricLinkRow::rate_bps, "b/s"),
                       column("parallel", &FabricLinkRow::parallel),
                       column("notional", &FabricLinkRow::notional, "flag"),
                       column("lower_port", &FabricLinkRow::lower_port),
                       column("upper_port", &FabricLinkRow::upper_port));
  }
};

/// One entry of a switch's forwarding table. A LID with no route has no row.
struct FabricRouteRow {
  std::int32_t fabric = 0;
  std::int32_t switch_index = 0;
  std::int32_t lid = 0;
  std::int32_t port = 0;

  static constexpr std::string_view table = "fabric_routes";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(column("fabric", &FabricRouteRow::fabric, "row of /fabrics"),
                       column("switch", &FabricRouteRow::switch_index, "switch of the fabric"),
                       column("lid", &FabricRouteRow::lid), column("port", &FabricRouteRow::port));
  }
};

/// Parts of the fabric file that are not in the graph.
struct FabricLeftOutRow {
  std::int32_t fabric = 0;
  std::string what;
  std::int32_t switches = 0;
  std::int32_t hosts = 0;
  std::int32_t nics = 0;
  std::int32_t links = 0;

  static constexpr std::string_view table = "fabric_left_out";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(column("fabric", &FabricLeftOutRow::fabric, "row of /fabrics"),
                       column("what", &FabricLeftOutRow::what),
                       column("switches", &FabricLeftOutRow::switches, "switches"),
                       column("hosts", &FabricLeftOutRow::hosts, "hosts"),
                       column("nics", &FabricLeftOutRow::nics, "NICs"),
                       column("links", &FabricLeftOutRow::links, "links"));
  }
};

struct FabricTables {
  std::vector<FabricRow> fabrics;
  std::vector<FabricHostRow> hosts;
  std::vector<FabricNicRow> nics;
  std::vector<FabricSwitchRow> switches;
  std::vector<FabricLinkRow> links;
  std::vector<FabricRouteRow> routes;
  std::vector<FabricLeftOutRow> left_out;

  /// Those whose rows belong to a row of `fabrics`.
  template <class Tables>
  static auto parts_of(Tables& tables) {
    return std::tie(tables.hosts, tables.nics, tables.switches, tables.links, tables.routes,
                    tables.left_out);
  }
};

}  // namespace crosstalk
