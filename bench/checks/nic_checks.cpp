#include "bench/checks/nic_checks.hpp"

#include "bench/host/rdma_rules.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "probing/nic_family.hpp"

namespace crosstalk {
namespace {

std::string text_of(const PcieLink& link) {
  return fmt::format("x{} at {} GT/s", link.lanes, link.gigatransfers);
}

void check_pcie(const CheckupWriter& subject, const Nic& nic, const NicDetails& details) {
  const PcieLink& link = details.pcie;
  if (link.rate() == Rate{}) return subject.state_absent("PCIe link", "the kernel reports none");
  subject.state("PCIe link", text_of(link), Severity::warning);
  const bool is_too_slow = nic.rate && link.rate() < *nic.rate;
  if (!is_too_slow && link.rate() >= details.best_pcie.rate()) return;
  subject.find(codes::pcie_slow, is_too_slow ? Severity::warning : Severity::info,
               fmt::format("the PCIe link is {} (the NIC can do {}), which carries {}{}",
                           text_of(link), text_of(details.best_pcie), format_rate(link.rate()),
                           is_too_slow ? ", less than the port's " + format_rate(*nic.rate) : ""),
               "Compare LnkSta with LnkCap in `lspci -vv`, also for the bridges above it; reseat "
               "the NIC, or check its slot and the BIOS.");
}

void check_bond(const CheckupWriter& subject, const NicDetails& details) {
  if (details.cables.size() < 2) return;
  std::vector<std::string> members;
  for (const NicDetails::Cable& cable : details.cables) {
    members.push_back(cable.interface);
    if (cable.is_down)
      subject.find(
          codes::link_down, Severity::error, fmt::format("bond member {} is down", cable.interface),
          fmt::format("Check its cable and its switch port: `ethtool {}`.", cable.interface));
  }
  subject.state("bond", join(members));
}

void check_gid(const CheckupWriter& subject, const RdmaPort& port) {
  try {
    const Gid& gid = choose_gid(port);
    subject.state("GID", describe_gid(port, gid));
    if (!port.is_ethernet) return;
    subject.state("kind of GID",
                  fmt::format("RoCE v{}, IPv{}", gid.is_roce_v2 ? 2 : 1, gid.is_ipv4() ? 4 : 6),
                  Severity::error);
    if (gid.is_link_local() || !gid.is_roce_v2)
      subject.find(codes::gid_not_routed, Severity::warning,
                   "the GID is link-local or RoCE v1, and cannot cross a router",
                   "Give the interface an IP address, and use its RoCE v2 GID; `ibv_devinfo -v` "
                   "lists the GIDs.");
  } catch (const InputError& error) {
    subject.find(codes::no_gid, Severity::error, error.what(), "");
  }
}

void check_partition(const CheckupWriter& subject, const RdmaPort& port, std::optional<int> key) {
  if (port.pkeys.empty()) return;
  try {
    const int index = choose_pkey(port, key);
    if (!key)
      subject.state("partition key", fmt::format("{:#06x}", port.pkeys[index]), Severity::error);
  } catch (const InputError& error) {
    subject.find(codes::cannot_run, Severity::error, error.what(), "");
  }
}

void check_rdma(const CheckupWriter& subject, const RdmaPort& port, const NicDetails& details) {
  subject.state("link layer", port.is_ethernet ? "Ethernet" : "InfiniBand", Severity::error);
  if (!port.interface.empty()) subject.state("interface", port.interface);
  if (!port.driver.empty()) subject.state("driver", port.driver, Severity::warning);
  if (!port.firmware.empty()) subject.state("firmware", port.firmware, Severity::warning);
  check_gid(subject, port);
  if (details.rdma_mtu)
    subject.state("RDMA MTU", std::to_string(*details.rdma_mtu), Severity::error);
  else
    subject.state_absent("RDMA MTU", "the device cannot be opened");
  if (!port.is_ethernet) return subject.state("LMC", std::to_string(port.lmc), Severity::warning);
  if (details.dcb)
    subject.state("set of PFC priorities", lossless_priorities(*details.dcb), Severity::error);
  else
    subject.state_absent("set of PFC priorities", details.dcb_absent_because);
}

}  // namespace

void check_nic(const CheckupWriter& subject, const Nic& nic, const NicDetails& details) {
  if (!nic.absent_because.empty())
    return subject.find(codes::nic_missing, Severity::error, nic.absent_because, "");
  subject.state("state", nic.state());
  if (!nic.is_up) return;
  if (nic.rate)
    subject.state("rate", format_rate(*nic.rate));
  else
    subject.state_absent("rate", "the driver reports none");
  if (nic.address && (!nic.rdma || !nic.rdma->interface.empty()))
    subject.state("address", nic.address->text());
  if (details.interface_mtu)
    subject.state("interface MTU", *details.interface_mtu, Severity::warning);
  if (nic.rdma) check_rdma(subject, *nic.rdma, details);
  check_pcie(subject, nic, details);
  check_bond(subject, details);
}

void check_transport_options(const CheckupWriter& subject, const Nic& nic,
                             const NicDetails& details, const TransportOptions& options) {
  if (!nic.rdma || !options.traits.has_rdma_settings()) return;
  check_partition(subject, *nic.rdma, options.pkey);
  if (nic.rdma->is_ethernet && !nic.rdma->pci.empty() && !details.dcb && !options.traffic_class)
    subject.find(codes::class_chosen, Severity::info,
                 "traffic class 0 is used, since the port has no DCB settings to read (a virtual "
                 "function has none) and NCCL_IB_TC is not set",
                 "Set traffic_class if the fabric keeps RoCE in another class.");
  if (const auto& dcb = details.dcb; dcb && dcb->pfc_enabled != 0) {
    const int priority =
        priority_of(*dcb, options.traffic_class.value_or(0), options.service_level.value_or(0));
    if (!dcb->has_pfc(priority))
      subject.find(
          codes::priority_without_pfc, Severity::warning,
          fmt::format("the payload travels on priority {}, which is lossy, while PFC is on for {}",
                      priority, lossless_priorities(*dcb)),
          "Set traffic_class and service_level to reach a priority with PFC; `dcb app show dev "
          "INTERFACE` gives the DSCP map.");
  }
  if (!options.traits.owns_queue_pairs()) return;
  const RdmaPort& port = *nic.rdma;
  if (options.paths == Paths::hash &&
      (port.is_ethernet ? !nic_family(port.driver).label_sets_source_port : port.lmc == 0))
    subject.find(
        codes::paths_not_drawn, Severity::info,
        port.is_ethernet
            ? "the driver may ignore flow labels, so trials may not differ in their ECMP paths"
            : "LMC is 0, so every trial takes the same paths",
        "The intervals then leave out path variation.");
  if (const auto cables = std::ssize(details.cables); options.flows < cables)
    subject.find(codes::bond_underused, Severity::warning,
                 fmt::format("a flow uses one of the bond's {} members", cables),
                 fmt::format("Use --set flows={} or more.", cables));
}

}  // namespace crosstalk
