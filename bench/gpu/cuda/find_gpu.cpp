#include <cuda.h>

#include <array>

#include "bench/gpu/cuda/runtime.hpp"
#include "bench/gpu/gpu.hpp"
#include "bench/host/machine.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

std::string explain_absence(cudaError_t status) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "no NVIDIA driver is installed; run on a host with a GPU";
  if (status == cudaErrorInsufficientDriver)
    return fmt::format(
        "the driver is for CUDA {}.{} and this program for {}; build it with that "
        "toolkit, or update the driver",
        driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
  const auto visible = environment_value("CUDA_VISIBLE_DEVICES");
  return fmt::format("{}; ask the scheduler for GPUs{}", cudaGetErrorString(status),
                     visible ? ", or fix CUDA_VISIBLE_DEVICES=" + *visible : "");
}

bool exports_dmabuf(int device) {
  auto* const ask = driver_function<decltype(cuDeviceGetAttribute)>("cuDeviceGetAttribute");
  int supported = 0;
  return ask != nullptr &&
         ask(&supported, CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED, device) == CUDA_SUCCESS &&
         supported != 0;
}

}  // namespace

Gpu find_gpu(int rank_in_host) {
  Gpu gpu;
  const cudaError_t status = cudaGetDeviceCount(&gpu.visible);
  if (status != cudaSuccess || gpu.visible == 0) return {.absent_because = explain_absence(status)};
  gpu.index = rank_in_host % gpu.visible;
  cudaDeviceProp properties{};
  if (cudaGetDeviceProperties(&properties, gpu.index) == cudaSuccess) gpu.name = properties.name;
  std::array<char, 32> address{};
  cudaDeviceGetPCIBusId(address.data(), address.size(), gpu.index);
  gpu.pci = lower(address.data());
  gpu.has_dmabuf = exports_dmabuf(gpu.index);
  for (const char* module : {"module/nvidia_peermem/version", "module/nv_peer_mem/version"})
    gpu.has_peermem |= read_system_file(sysfs_root() / module).has_value();
  return gpu;
}

}  // namespace crosstalk
