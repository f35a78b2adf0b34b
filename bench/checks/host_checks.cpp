#include "bench/checks/host_checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/host/affinity.hpp"
#include "bench/host/machine.hpp"

namespace crosstalk {
namespace {

void check_locked_memory(const CheckupWriter& host, const RankContext& context) {
  const auto limit = locked_memory_limit();
  host.state("locked-memory limit", limit ? format_size(*limit) : "none", Severity::warning);
  if (limit && *limit < gibibyte && !context.rdma_ports.empty())
    host.find(
        codes::memlock_low, Severity::error,
        fmt::format("locked memory is capped at {}, and RDMA locks every buffer",
                    format_size(*limit)),
        "Set `ulimit -l unlimited` on every host; with Slurm, also use srun --propagate=NONE.");
}

void check_gpus(const CheckupWriter& host, const RankContext& context) {
  const Gpu& gpu = context.gpu;
  host.state("number of visible GPUs", std::to_string(gpu.visible), Severity::error);
  if (gpu.visible == 0) return host.lack("GPU", gpu.absent_because);
  host.state("GPU", gpu.name, Severity::warning);
  host.state("GPUDirect RDMA",
             gpu.has_peermem  ? "nvidia_peermem"
             : gpu.has_dmabuf ? "dmabuf"
                              : "off",
             Severity::warning);
  if (!gpu.has_peermem && !gpu.has_dmabuf && !context.rdma_ports.empty())
    host.find(codes::no_gpudirect, Severity::warning, "the NICs cannot reach GPU memory",
              "Load nvidia_peermem, or use the open NVIDIA driver, which offers dmabuf.");
}

}  // namespace

void check_host(const CheckupWriter& host, const RankContext& context,
                const TransportOptions& options) {
  host.state("transport", options.name);
  if (options.traffic_class) host.state("traffic class", std::to_string(*options.traffic_class));
  if (options.service_level) host.state("service level", std::to_string(*options.service_level));
  host.state("kernel", kernel_version(), Severity::warning);
  host.state("number of ranks", std::to_string(context.host.size()), Severity::warning);
  host.state("number of RDMA ports", std::to_string(context.rdma_ports.size()), Severity::warning);
  check_locked_memory(host, context);
  check_gpus(host, context);
}

void check_unused_ports(Checkup& checkup, const RankContext& context) {
  const bool all_are_dead = std::ranges::none_of(context.rdma_ports, &RdmaPort::is_active);
  for (const RdmaPort& port : context.rdma_ports) {
    if (std::ranges::count(context.host_nics, port.name(), &Nic::label) > 0) continue;
    const CheckupWriter subject(checkup,
                                context.ranks[context.world.rank()].host + '/' + port.name());
    subject.state("state", port.state + ", unused");
    // Only other hosts can show that a dead port is one that was never meant to have a cable.
    if (!port.is_active() && context.nic_was_chosen &&
        (all_are_dead || context.cluster.hosts.size() == 1))
      subject.find(codes::link_down, all_are_dead ? Severity::error : Severity::warning,
                   "the port is " + port.state,
                   "If it should have a cable, see to that and its switch port.");
  }
}

void check_gpu_affinity(const CheckupWriter& nic, const RankContext& context) {
  if (context.gpu.visible == 0 || !context.nic.rdma) return;
  const std::string crossing = pci_crossing(context.gpu.pci, context.nic.rdma->pci);
  if (crossing.empty()) return nic.lack("way to its GPU", "hwloc does not list both devices");
  nic.state("way to its GPU", "through " + crossing, Severity::warning);
  if (crossing != across_pcie_switch)
    nic.find(codes::gpu_far, Severity::warning,
             "the rank's GPU is reached through " + crossing +
                 ", which can hold GPUDirect below line rate",
             "Pair each GPU with a NIC on its PCIe switch, with --nic.");
}

}  // namespace crosstalk
