#include <cuda.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "bench/gpu/cuda/runtime.hpp"
#include "bench/gpu/gpu.hpp"
#include "bench/host/machine.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// NVIDIA's 3D controllers. A card that drives a screen has another class.
bool has_gpu_on_bus() {
  const std::filesystem::path devices = sysfs_root() / "bus/pci/devices";
  return std::ranges::any_of(entries_of(devices), [&](const std::string& device) {
    return read_system_file(devices / device / "vendor") == "0x10de" &&
           read_system_file(devices / device / "class").value_or("").starts_with("0x0302");
  });
}

Gpu faulty_gpu(std::string cause) {
  return {.absent_because = std::move(cause), .is_faulty = true};
}

Gpu explain_absence(cudaError_t status) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0 || status == cudaErrorStubLibrary) {
    if (!has_gpu_on_bus())
      return {.absent_because = "no NVIDIA driver is installed; run on a host with a GPU"};
    return faulty_gpu(
        "the host has NVIDIA GPUs, and no driver (libcuda.so.1); install it or give it to the "
        "container, or set CUDA_VISIBLE_DEVICES to nothing to leave the GPUs out");
  }
  // One image often serves hosts with GPUs and without. The module loads only on the former.
  if (status == cudaErrorNoDevice && !has_gpu_on_bus() &&
      !read_system_file(sysfs_root() / "module/nvidia/version"))
    return {.absent_because = "the host has no NVIDIA GPU; run on one that has"};
  return faulty_gpu(explain_cuda(status));
}

bool exports_dmabuf(int device) {
  auto* const ask = driver_function<decltype(cuDeviceGetAttribute)>("cuDeviceGetAttribute");
  int supported = 0;
  return ask != nullptr &&
         ask(&supported, CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED, device) == CUDA_SUCCESS &&
         supported != 0;
}

Gpu ask_driver(int rank_in_host) {
  Gpu gpu;
  cudaError_t status = cudaGetDeviceCount(&gpu.visible);
  if (status == cudaSuccess && gpu.visible == 0) status = cudaErrorNoDevice;
  if (status != cudaSuccess) return explain_absence(status);
  gpu.index = rank_in_host % gpu.visible;
  cudaDeviceProp properties{};
  std::array<char, 32> address{};
  status = cudaGetDeviceProperties(&properties, gpu.index);
  if (status == cudaSuccess)
    status = cudaDeviceGetPCIBusId(address.data(), address.size(), gpu.index);
  if (status != cudaSuccess)
    return faulty_gpu(fmt::format("GPU {}: {}", gpu.index, explain_cuda(status)));
  gpu.name = properties.name;
  gpu.pci = lower(address.data());
  gpu.has_dmabuf = exports_dmabuf(gpu.index);
  for (const char* module : {"module/nvidia_peermem/version", "module/nv_peer_mem/version"})
    gpu.has_peermem |= read_system_file(sysfs_root() / module).has_value();
  return gpu;
}

}  // namespace

Gpu find_gpu(int rank_in_host) {
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
      visible != nullptr && *visible == '\0')
    return {.absent_because = "CUDA_VISIBLE_DEVICES is empty; unset it"};
  const auto gpu = std::make_shared<Gpu>();
  try {
    call_within(driver_deadline(), "starting CUDA", [=] { *gpu = ask_driver(rank_in_host); });
  } catch (const CallTimeout& timeout) {
    return faulty_gpu(
        fmt::format("{}; check `nvidia-smi`, and `dmesg` for Xid errors", timeout.what()));
  }
  return *gpu;
}

}  // namespace crosstalk
