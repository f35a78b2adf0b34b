#include "bench/checks/nic_checks.hpp"

#include <cstdlib>

#include "bench/counters/nic_counters.hpp"
#include "bench/host/bonds.hpp"
#include "bench/host/machine.hpp"
#include "bench/host/rdma_rules.hpp"
#include "bench/transports/registry.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

namespace fs = std::filesystem;

fs::path interface_folder(const std::string& name) {
  return sysfs_root() / sysfs_interfaces / name;
}

struct PcieLink {
  double gigatransfers = 0;
  double lanes = 0;

  [[nodiscard]] std::string text() const {
    return fmt::format("x{} at {} GT/s", lanes, gigatransfers);
  }
  /// Before packet headers, so a NIC gets somewhat less.
  [[nodiscard]] Rate rate() const {
    return {gigatransfers * 1e9 * lanes * (gigatransfers < 8 ? 0.8 : 128.0 / 130)};
  }
};

PcieLink read_pcie(const fs::path& device, const std::string& which) {
  const auto number = [&](const char* property) {
    return std::strtod(read_system_file(device / (which + property)).value_or("").c_str(), nullptr);
  };
  return {number("_link_speed"), number("_link_width")};
}

void check_pcie(const CheckupWriter& subject, const Nic& nic) {
  const fs::path device =
      (nic.rdma ? nic.rdma->device_folder() : interface_folder(nic.name)) / "device";
  const PcieLink link = read_pcie(device, "current");
  const PcieLink best = read_pcie(device, "max");
  if (link.rate() == Rate{}) return subject.lack("PCIe link", "the kernel states none");
  subject.state("PCIe link", link.text(), Severity::warning);
  const bool is_too_slow = nic.rate && link.rate() < *nic.rate;
  if (!is_too_slow && link.rate() >= best.rate()) return;
  subject.find(codes::pcie_slow, is_too_slow ? Severity::warning : Severity::info,
               fmt::format("the PCIe link is {} (the NIC can do {}), which carries {}{}",
                           link.text(), best.text(), format_rate(link.rate()),
                           is_too_slow ? ", less than the port's " + format_rate(*nic.rate) : ""),
               "Reseat the NIC, or see what its slot and the BIOS allow.");
}

void check_bond(const CheckupWriter& subject, const Nic& nic) {
  const std::vector<std::string> cables = cabled_interfaces(nic.name);
  if (cables.size() < 2) return;
  subject.state("bond", join(cables));
  for (const std::string& cable : cables)
    if (read_system_file(interface_folder(cable) / "operstate") == "down")
      subject.find(codes::link_down, Severity::error, fmt::format("{} of the bond is down", cable),
                   "See to its cable and its switch port.");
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
                   "Give the interface an IP address, and use its RoCE v2 GID.");
  } catch (const InputError& error) {
    subject.find(codes::no_gid, Severity::error, error.what(), "");
  }
}

void check_rdma(const CheckupWriter& subject, const RdmaPort& port, const DriverState& driver) {
  subject.state("link layer", port.is_ethernet ? "Ethernet" : "InfiniBand", Severity::error);
  if (!port.interface.empty()) subject.state("interface", port.interface);
  if (!port.driver.empty()) subject.state("driver", port.driver, Severity::warning);
  if (const auto version = read_system_file(port.device_folder() / "fw_ver"); version > "")
    subject.state("firmware", *version, Severity::warning);
  check_gid(subject, port);
  if (driver.mtu)
    subject.state("RDMA MTU", std::to_string(*driver.mtu), Severity::error);
  else
    subject.lack("RDMA MTU", "the device cannot be opened");
  if (!port.is_ethernet) return subject.state("LMC", std::to_string(port.lmc), Severity::warning);
  if (driver.dcb)
    subject.state("set of PFC priorities", lossless_priorities(*driver.dcb), Severity::error);
  else
    subject.lack("set of PFC priorities", driver.dcb_absent_because);
}

}  // namespace

DriverState ask_driver(const Nic& nic) {
  if (!nic.rdma) return {};
  DriverState state{.mtu = active_mtu(*nic.rdma), .dcb = read_port_dcb(nic.name)};
  if (!state.dcb) state.dcb_absent_because = "the driver does not tell: " + errno_text();
  return state;
}

void check_nic(const CheckupWriter& subject, const Nic& nic, const DriverState& driver) {
  if (!nic.absent_because.empty())
    return subject.find(codes::nic_missing, Severity::error, nic.absent_because, "");
  const std::string state = nic.rdma ? nic.rdma->state : nic.is_up ? "up" : "down";
  subject.state("state", state);
  if (!nic.is_up)
    return subject.find(
        codes::link_down, Severity::error, "the port is " + state,
        "See to its cable, its switch port and, on InfiniBand, the subnet manager.");
  if (nic.rate)
    subject.state("rate", format_rate(*nic.rate), Severity::error);
  else
    subject.lack("rate", "the driver states none");
  if (nic.address && (!nic.rdma || !nic.rdma->interface.empty()))
    subject.state("address", nic.address->text());
  if (const auto mtu = read_system_file(interface_folder(nic.name) / "mtu"))
    subject.state("interface MTU", *mtu, Severity::warning);
  if (nic.rdma) check_rdma(subject, *nic.rdma, driver);
  check_pcie(subject, nic);
  check_bond(subject, nic);
}

void check_counters_of(const CheckupWriter& subject, const Nic& nic) {
  NicPort port{nic.name};
  if (nic.rdma) port = {nic.name, nic.rdma->device, nic.rdma->number};
  const CounterAvailability counters = check_counters(port);
  subject.state("readable counters", join(counters.readable));
  for (const auto& [reason, meanings] : counters.absent)
    subject.lack("counters " + join(meanings), reason);
}

void check_transport_options(const CheckupWriter& subject, const Nic& nic,
                             const DriverState& driver, const TransportOptions& options) {
  const bool is_verbs = options.name == "verbs";
  if (!nic.rdma || (!is_verbs && options.name != "ucx")) return;
  if (driver.dcb && driver.dcb->pfc_enabled != 0) {
    const int priority = priority_of(*driver.dcb, options.traffic_class.value_or(0),
                                     options.service_level.value_or(0));
    if (!driver.dcb->has_pfc(priority))
      subject.find(codes::priority_without_pfc, Severity::warning,
                   fmt::format("the payload travels on priority {}, which may drop it, while PFC "
                               "is on for {}",
                               priority, lossless_priorities(*driver.dcb)),
                   "Set traffic_class and service_level to reach a priority that has PFC.");
  }
  if (!is_verbs) return;
  const RdmaPort& port = *nic.rdma;
  if (options.paths == Paths::hash &&
      (port.is_ethernet ? !label_sets_source_port(port) : port.lmc == 0))
    subject.find(codes::paths_not_drawn, Severity::info,
                 port.is_ethernet
                     ? "the driver may ignore flow labels, so trials may not differ in "
                       "their paths"
                     : "LMC is 0, so every trial takes the same paths",
                 "The intervals then leave out path variation.");
  if (const auto cables = std::ssize(cabled_interfaces(nic.name)); options.flows < cables)
    subject.find(codes::bond_underused, Severity::warning,
                 fmt::format("a flow uses one of the bond's {} cables", cables),
                 fmt::format("Set flows to {} or more.", cables));
}

}  // namespace crosstalk
