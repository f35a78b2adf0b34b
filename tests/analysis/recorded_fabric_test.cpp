#include "analysis/stats/recorded_fabric.hpp"

#include <cmath>
#include <functional>

#include "analysis/round_trip.hpp"
#include "analysis/stats/fabric_tables.hpp"
#include "support/helpers.hpp"
#include "topology/fabric_structure.hpp"
#include "topology/generators/generators.hpp"

namespace crosstalk {
namespace {

// The bindings stop compiling when a field is added, so that the record cannot fall behind.
auto every_field(const Fabric::Host& part) {
  const auto& [name, first_nic, nic_count, pod] = part;
  return std::tuple(name, first_nic, nic_count, pod);
}
auto every_field(const Fabric::Nic& part) {
  const auto& [host, leaf, device, port, lid, guid, port_guid] = part;
  return std::tuple(host, leaf, device, port, lid, guid, port_guid);
}
auto every_field(const Fabric::Switch& part) {
  // Its LID serves only to find its counters, and is not recorded.
  const auto& [name, tier, ports, notional, guid, addresses, port_by_lid, lid] = part;
  return std::tuple(name, tier, ports, notional, guid, addresses, port_by_lid);
}
auto every_field(const Fabric::Link& part) {
  const auto& [lower, upper, rate, parallel, notional] = part;
  return std::tuple(lower, upper, rate, parallel, notional);
}
auto every_field(const Fabric::Ports& part) {
  const auto& [lower, upper] = part;
  return std::tuple(lower, upper);
}
auto every_field(const Fabric::LeftOut& part) {
  const auto& [what, switches, hosts, nics, links] = part;
  return std::tuple(what, switches, hosts, nics, links);
}
template <class Part>
auto every_field(const std::vector<Part>& parts) {
  std::vector<decltype(every_field(parts.front()))> all;
  all.reserve(parts.size());
  for (const Part& part : parts) all.push_back(every_field(part));
  return all;
}
auto every_field(const Fabric& fabric) {
  // `is_discovered` follows from the format.
  const auto& [format, is_discovered, hosts, nics, switches, links, ports, forwarding,
               routes_by_destination, in_host_rate, cables_known, torus_shape, left_out, notes] =
      fabric;
  return std::tuple(format, every_field(hosts), every_field(nics), every_field(switches),
                    every_field(links), every_field(ports), forwarding, routes_by_destination,
                    in_host_rate, cables_known, torus_shape, every_field(left_out), notes);
}

/// Two leaves and a spine, with all that files can add to a generated fabric.
Fabric fully_described_fabric() {
  Fabric fabric = generate_fabric("fat-tree:hosts=4,leaves=2,spines=1,rate=400Gbps");
  fabric.links.push_back(fabric.links.back());
  fabric.links.back().rate.reset();
  derive_structure(fabric);
  for (std::size_t link = 0; link < fabric.links.size(); ++link)
    fabric.ports.push_back({link == 0 ? "" : "1", fmt::format("swp{}", link)});
  for (int index = 0; index < fabric.nic_count(); ++index) {
    Fabric::Nic& nic = fabric.nics[index];
    nic = {
        nic.host, nic.leaf, "mlx5_0", 1, index + 1, UINT64_MAX - index, 0xc42a10300000000U + index};
  }
  fabric.hosts.back().pod = 1;
  fabric.switches[0] = {
      "leaf 0", 1, 64, false, UINT64_MAX, {"10.0.0.1", "fe80::1"}, {0, 1, 0, 255, 0, 0}};
  fabric.switches[2].port_by_lid = {0};
  fabric.forwarding = Forwarding::static_routes;
  fabric.routes_by_destination = true;
  fabric.cables_known = false;
  fabric.in_host_rate = Rate{3.6e12};
  fabric.left_out = {{"aggregation nodes", 1, 2, 3, 4}};
  fabric.notes = {"One note.", "Another, with a comma."};
  return fabric;
}

RecordHeader header_with(const Fabric& fabric) {
  RecordHeader header = smallest_header();
  header.about = {{"fabric", "a-file-that-is-not-in-the-record"}};
  record_fabric(header, fabric);
  return header;
}

TEST(RecordedFabric, EveryFieldSurvivesTheFile) {
  std::vector<Fabric> fabrics{fully_described_fabric()};
  ASSERT_EQ(fabrics[0].links.back().parallel, 1);
  for (const char* text :
       {"fat-tree:hosts=16,radix=4,rate=400Gbps", "rail-only:hosts=4,nics=2,rate=200Mbps",
        "torus:shape=2x3x4,rate=100Gbps"})
    fabrics.push_back(generate_fabric(text));
  for (const Fabric& fabric : fabrics)
    EXPECT_EQ(every_field(recorded_fabric(written_and_read(header_with(fabric)).header).value()),
              every_field(fabric));
}

TEST(RecordedFabric, ATracedOneIsKeptApartFromTheGivenOne) {
  const Fabric traced = generate_fabric("rail-only:hosts=4,nics=2,rate=200Mbps");
  RecordHeader header = smallest_header();
  store_fabric(header.graph, FabricOrigin::traced, traced);
  EXPECT_FALSE(recorded_fabric(header));
  record_fabric(header, traced);
  record_fabric(header, fully_described_fabric());
  header = written_and_read(header).header;
  EXPECT_EQ(every_field(recorded_fabric(header).value()), every_field(fully_described_fabric()));
  EXPECT_EQ(every_field(stored_fabric(header.graph, FabricOrigin::traced).value()),
            every_field(traced));
}

TEST(RecordedFabric, AnOldRecordsIsLoadedFromItsDescription) {
  RecordHeader header = smallest_header();
  header.about = {{"fabric", "fat-tree:hosts=6,leaves=1,rate=1Gbps"}};
  EXPECT_EQ(recorded_fabric(written_and_read(header).header).value().host_count(), 6);
}

TEST(RecordedFabric, DamageIsRefused) {
  using Tables = FabricTables;
  const std::vector<std::pair<const char*, std::function<void(Tables&)>>> damages{
      {"belongs to no fabric", [](Tables& tables) { tables.links[0].fabric = 1; }},
      {"belongs to no fabric", [](Tables& tables) { tables.fabrics.clear(); }},
      {"has no host", [](Tables& tables) { tables.hosts.clear(); }},
      {"in no pod", [](Tables& tables) { tables.hosts[0].pod = INT32_MAX; }},
      {"belongs to no host", [](Tables& tables) { tables.nics[0].host = -1; }},
      {"belongs to no host", [](Tables& tables) { tables.nics[3].host = 4; }},
      {"order of their hosts", [](Tables& tables) { tables.nics[0].host = 3; }},
      {"has no NIC", [](Tables& tables) { tables.nics[1].host = 0; }},
      {"leaf is no switch", [](Tables& tables) { tables.nics[0].leaf = 3; }},
      {"impossible LID", [](Tables& tables) { tables.nics[0].lid = -1; }},
      {"GUID", [](Tables& tables) { tables.nics[0].guid = "12xy"; }},
      {"in no tier", [](Tables& tables) { tables.switches[0].tier = 0; }},
      {"in no tier", [](Tables& tables) { tables.switches[0].tier = INT32_MAX; }},
      {"impossible length", [](Tables& tables) { tables.switches[0].lids = -1; }},
      {"impossible length", [](Tables& tables) { tables.switches[0].lids = 1 << 20; }},
      {"belongs to no switch", [](Tables& tables) { tables.routes[0].switch_index = 3; }},
      {"LID or port", [](Tables& tables) { tables.routes[0].lid = 6; }},
      {"LID or port", [](Tables& tables) { tables.routes[0].port = 256; }},
      {"ends at no node", [](Tables& tables) { tables.links[0].lower = -1; }},
      {"ends at no node", [](Tables& tables) { tables.links[0].upper = 7; }},
      {"rate", [](Tables& tables) { tables.links[0].rate_bps = NAN; }},
      {"only some links", [](Tables& tables) { tables.links[0].lower_port.reset(); }},
      {"forwarding mode", [](Tables& tables) { tables.fabrics[0].forwarding = "other"; }},
      {"torus", [](Tables& tables) { tables.fabrics[0].torus_shape = "4\n0"; }},
      {"torus", [](Tables& tables) { tables.fabrics[0].torus_shape = "2\n2"; }}};
  for (const auto& [complaint, damage] : damages) {
    RecordHeader header = header_with(fully_described_fabric());
    damage(header.graph);
    EXPECT_THAT(refusal([&] { recorded_fabric(header); }), HasSubstr(complaint));
    EXPECT_THAT(refusal([&] { written_and_read(header); }), HasSubstr(complaint));
  }
}

}  // namespace

}  // namespace crosstalk
