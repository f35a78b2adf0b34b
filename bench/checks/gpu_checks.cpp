#include "bench/checks/gpu_checks.hpp"

#if CROSSTALK_HAS_NCCL
#include "bench/transports/nccl/library.hpp"
#endif

namespace crosstalk {
namespace {

void state_nccl(const CheckupWriter& host) {
#if CROSSTALK_HAS_NCCL
  try {
    host.state("NCCL version", load_nccl().version_text(), Severity::warning);
  } catch (const InputError& absent) {
    host.state_absent("NCCL version", absent.what());
  }
#else
  host.state_absent("NCCL version", "this program was built without nccl.h");
#endif
}

bool is_first_on_its_gpu(const RankContext& context) {
  for (int rank = 0; rank < context.world.rank(); ++rank)
    if (context.shares_host_with(rank) &&
        context.cluster.rank_rows[rank].gpu == context.devices.gpu.pci)
      return false;
  return true;
}

}  // namespace

void check_gpus(const CheckupWriter& host, const HostInventory& inventory, const Gpu& gpu) {
  // A driver that has failed gives no count, and is reported for itself.
  if (!gpu.is_faulty)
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
  state_nccl(host);
}

std::optional<GpuFault> try_own_gpu(const RankContext& context) {
  return is_first_on_its_gpu(context) ? try_gpu(context.devices.gpu) : std::nullopt;
}

void check_own_gpu(const CheckupWriter& host, const RankContext& context) {
  const Gpu& gpu = context.devices.gpu;
  if (const auto fault = try_own_gpu(context))
    host.find(codes::gpu_unusable, Severity::error,
              fmt::format("{} cannot be used: {}", gpu.pci.empty() ? "the GPUs" : "GPU " + gpu.pci,
                          fault->cause),
              "");
  else if (gpu.visible > 0 && is_first_on_its_gpu(context))
    host.state("GPU " + gpu.pci, "ran a kernel");
}

}  // namespace crosstalk
