#include "bench/setup/rank_report.hpp"

#include <algorithm>
#include <map>

#include "bench/transports/all_transports.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

/// An InfiniBand port's first GID ends in its GUID.
std::uint64_t port_guid(const RdmaPort& port) {
  if (port.is_ethernet || port.gids.empty()) return 0;
  std::uint64_t guid = 0;
  for (const std::uint8_t byte : std::span(port.gids.front().bytes).last(8))
    guid = guid << 8 | byte;
  return guid;
}

void add_ranks(ClusterView& view, const std::vector<RankReport>& reports) {
  std::map<int, int> host_by_first_rank;
  std::map<std::string, int> nic_numbers;
  for (const RankReport& report : reports) {
    const auto [entry, is_new] =
        host_by_first_rank.emplace(report.first_on_host, view.hosts.size());
    if (is_new) view.hosts.push_back(report.row.host);
    view.host_of_rank.push_back(entry->second);
    view.nic_of_rank.push_back(
        nic_numbers.try_emplace(report.row.nic_label(), nic_numbers.size()).first->second);
    view.rank_rows.emplace_back(report.row).host = view.hosts[entry->second];
    view.drivers.push_back(report.driver);
  }
}

void add_links(ClusterView& view, const std::vector<RankReport>& reports) {
  std::vector<Rate> rates;
  std::vector<int> lmcs;
  for (const RankReport& report : reports) {
    if (report.link_rate) rates.push_back(*report.link_rate);
    lmcs.push_back(report.rdma ? report.rdma->lmc : 0);
    if (!report.rdma) continue;
    view.is_infiniband |= !report.rdma->is_ethernet;
    if (report.rdma->is_active && !nic_family(report.driver).label_sets_source_port)
      view.labels_set_source_ports = false;
  }
  view.least_lmc = std::ranges::min(lmcs);
  view.most_lmc = std::ranges::max(lmcs);
  // The median's, since one NIC that is down or slow says nothing of the others.
  std::ranges::sort(rates);
  if (!rates.empty()) view.link_rate = rates[(rates.size() - 1) / 2];
}

/// The first transport that suits the NICs, and why.
std::pair<std::string, std::string> choose_between_hosts(const ClusterView& view,
                                                         const std::vector<RankReport>& reports) {
  const auto on_any_rank = [&](auto test) { return std::ranges::any_of(reports, test); };
  const auto first_with = [&](auto trait) {
    return std::ranges::find_if(view.transports, trait)->name;
  };
  if (on_any_rank([](const RankReport& report) { return report.rdma && !report.rdma->has_rc; }))
    return {first_with(&TransportTraits::shares_control_network),
            "the NICs are of a kind (EFA or iWARP) that only MPI can drive"};
  const std::string rdma = first_with(&TransportTraits::owns_queue_pairs);
  const std::string tcp = first_with(&TransportTraits::is_tcp);
  if (on_any_rank([](const RankReport& report) { return report.rdma.has_value(); }))
    return {rdma, "the NICs have RDMA"};
  if (!on_any_rank(&RankReport::host_has_rdma)) return {tcp, "no host has an RDMA device"};
  // Every port is dead. A run over the management network would pass for the fabric's.
  if (reports.front().nic_was_chosen && view.hosts.size() > 1) return {rdma, "the hosts have RDMA"};
  return {tcp, "the NICs in use have no RDMA"};
}

void add_transports(ClusterView& view, const std::vector<RankReport>& reports,
                    const TrafficClasses& classes) {
  view.class_origin = classes.origin;
  view.transports = all_transports();
  for (TransportTraits& traits : view.transports) {
    if (!traits.has_rdma_settings()) continue;
    traits.default_traffic_class = classes.traffic_class;
    traits.default_service_level = classes.service_level;
  }
  const auto [transport, reason] = choose_between_hosts(view, reports);
  view.automatic_transport = transport;
  view.automatic_transport_reason =
      view.hosts.size() > 1
          ? reason
          : fmt::format(
                "all ranks are on one host, where auto is shm, or {} for a job that sets "
                "its flows, paths or classes",
                transport);
}

}  // namespace

RankReport report_of(const HostInventory& inventory, const RankDevices& devices,
                     int first_on_host) {
  const Nic& nic = devices.nic;
  RankReport report{.row = {.host = inventory.name(),
                            .nic = nic.name,
                            .address = nic.address ? nic.address->text() : "",
                            .has_core = devices.has_core,
                            .numa_node = inventory.numa_node(allowed_cpus()),
                            .memory_node = devices.memory_node},
                    .first_on_host = first_on_host,
                    .link_rate = nic.is_up ? nic.rate : std::nullopt,
                    .host_has_rdma = !inventory.rdma_ports().empty(),
                    .nic_was_chosen = devices.nic_was_chosen,
                    .has_gpu = devices.gpu.visible > 0};
  if (!devices.gpu.pci.empty()) report.row.gpu = devices.gpu.pci;
  if (!devices.gpu.name.empty()) report.row.gpu_model = devices.gpu.name;
  if (const auto& port = nic.rdma) {
    report.row.rdma_device = port->device;
    report.row.rdma_port = port->number;
    report.rdma = {port->is_active(), port->is_ethernet, port->has_rc,
                   port->lmc,         port_guid(*port),  port->is_active() ? port->lid : 0};
    if (const Gid* gid = find_gid(*port); gid != nullptr && port->is_ethernet)
      std::tie(report.row.gid, report.row.gid_index) = std::pair(gid->text(), gid->index);
    report.driver = port->driver;
    if (!port->driver.empty()) report.row.driver = port->driver;
    if (!port->firmware.empty()) report.row.firmware = port->firmware;
  }
  return report;
}

ClusterView view_of(const std::vector<RankReport>& reports, const TrafficClasses& classes) {
  ClusterView view;
  add_ranks(view, reports);
  add_links(view, reports);
  add_transports(view, reports, classes);
  view.all_ranks_have_gpus = std::ranges::all_of(reports, &RankReport::has_gpu);
  return view;
}

}  // namespace crosstalk
