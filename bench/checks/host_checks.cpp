#include "bench/checks/host_checks.hpp"

#include <algorithm>
#include <set>

#include "core/error.hpp"

namespace crosstalk {
namespace {

void check_locked_memory(const CheckupWriter& host, const HostInventory& inventory) {
  const auto limit = inventory.locked_memory();
  host.state("locked-memory limit", limit ? format_size(*limit) : "none", Severity::warning);
  if (limit && *limit < gibibyte && !inventory.rdma_ports().empty())
    host.find(
        codes::memlock_low, Severity::error,
        fmt::format("locked memory is capped at {}, and RDMA needs at least {}",
                    format_size(*limit), format_size(gibibyte)),
        "Set `ulimit -l unlimited` on every host; with Slurm, also use srun --propagate=NONE.");
}

void check_gpus(const CheckupWriter& host, const HostInventory& inventory, const Gpu& gpu) {
  host.state("number of visible GPUs", std::to_string(gpu.visible), Severity::error);
  if (gpu.visible == 0) return host.state_absent("GPU", gpu.absent_because);
  host.state("GPU", gpu.name, Severity::warning);
  host.state("GPUDirect RDMA",
             gpu.has_peermem  ? "nvidia_peermem"
             : gpu.has_dmabuf ? "dmabuf"
                              : "off",
             Severity::warning);
  if (!gpu.has_peermem && !gpu.has_dmabuf && !inventory.rdma_ports().empty())
    host.find(codes::no_gpudirect, Severity::warning,
              "GPUDirect RDMA is off, so the NICs cannot reach GPU memory",
              "Run `modprobe nvidia_peermem`, or use the open NVIDIA driver, which offers dmabuf.");
}

std::string name_of(PciPath path) {
  if (path == PciPath::pcie_switch) return "a PCIe switch";
  return path == PciPath::cpu ? "the CPU" : "the link between NUMA nodes";
}

}  // namespace

void check_host(const CheckupWriter& host, const HostInventory& inventory, const Gpu& gpu) {
  host.state("kernel", inventory.kernel(), Severity::warning);
  host.state("number of RDMA ports", std::to_string(inventory.rdma_ports().size()),
             Severity::warning);
  check_locked_memory(host, inventory);
  check_gpus(host, inventory, gpu);
}

void check_port_choice(const CheckupWriter& host, const HostInventory& inventory,
                       const RankDevices& devices) {
  for (const RdmaPort& port : inventory.rdma_ports()) {
    const CheckupWriter subject = host.for_nic(port.name());
    const bool is_taken = std::ranges::count(devices.host_nics, port.name(), &Nic::label) > 0;
    const auto use = devices.ports.use_of(port.name());
    if (!is_taken) subject.state("state", port.state + ", unused");
    subject.state(is_taken ? "taken because" : "left because",
                  !use ? (is_taken ? "it is named" : "others are named")
                  : use == PortUse::fabric && !is_taken ? "the host lacks other ports of the fabric"
                                                        : std::string(explain(*use)));
    if (use == PortUse::no_link_anywhere)
      subject.find(codes::link_down, Severity::error, "the port is " + port.state,
                   "If it should be cabled, check the cable and its switch port: `rdma link`.");
  }
}

void check_numa(const CheckupWriter& host, const RankDevices& devices,
                std::optional<int> node_of_cores) {
  const auto& port = devices.nic.rdma;
  if (!port || !port->numa_node || devices.memory_node || port->numa_node == node_of_cores) return;
  host.for_nic(port->name())
      .find(
          codes::numa_far, Severity::warning,
          fmt::format("the rank's cores are not on the NIC's NUMA node, and its buffers cannot be "
                      "bound there ({}), which can hold it below line rate",
                      devices.unbound_because),
          "Bind each rank to cores near its NIC, or give the job that node's memory; a container "
          "needs CAP_SYS_NICE to bind memory.");
}

void check_gpu_affinity(const CheckupWriter& host, const HostInventory& inventory,
                        const RankDevices& devices) {
  if (devices.gpu.visible == 0 || !devices.nic.rdma) return;
  const CheckupWriter nic = host.for_nic(devices.nic.label());
  const PciPath path = inventory.pci_path(devices.gpu.pci, devices.nic.rdma->pci);
  if (path == PciPath::unknown)
    return nic.state_absent("way to its GPU", "hwloc does not list both devices");
  nic.state("way to its GPU", "through " + name_of(path), Severity::warning);
  if (path != PciPath::pcie_switch)
    nic.find(
        codes::gpu_far, Severity::warning,
        fmt::format("the rank's GPU is reached through {} and not a PCIe switch, which can hold "
                    "GPUDirect below line rate",
                    name_of(path)),
        "Pair each GPU with a NIC on its PCIe switch: see `nvidia-smi topo -m`, and use --nic.");
}

void check_sharing(const CheckupWriter& host, const HostInventory& inventory, const Nic& own,
                   const std::vector<RankRow>& ranks, bool uses_gpu) {
  std::set<std::string> nics;
  std::set<std::string> gpus;
  for (const RankRow& row : ranks) {
    nics.insert(row.nic_label());
    gpus.insert(row.gpu.value_or(std::to_string(gpus.size())));
  }
  std::vector<std::string> idle;
  for (const RdmaPort& port : inventory.rdma_ports())
    if (own.rdma && port.is_active() && port.is_ethernet == own.rdma->is_ethernet &&
        port.rate == own.rdma->rate && !nics.contains(port.name()))
      idle.push_back(port.name());
  if (nics.size() < ranks.size() && !idle.empty())
    host.find(codes::nic_shared, Severity::warning,
              fmt::format("ranks share a NIC while {} stays idle", some_of(idle)),
              "Bind ranks to both sockets, or list a NIC for each with --nic.");
  if (uses_gpu && gpus.size() < ranks.size())
    host.find(codes::gpu_shared, Severity::warning,
              fmt::format("{} ranks take turns on {} of its GPUs", ranks.size(), gpus.size()),
              "Launch no more ranks on a host than it has GPUs.");
}

}  // namespace crosstalk
