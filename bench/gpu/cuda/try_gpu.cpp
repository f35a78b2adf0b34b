#include <array>

#include "bench/gpu/cuda/kernels.hpp"
#include "bench/gpu/cuda/runtime.hpp"
#include "bench/gpu/gpu.hpp"

namespace crosstalk {
namespace {

GpuFault fault_of(cudaError_t status) {
  return {explain_cuda(status),
          status == cudaErrorUnsupportedPtxVersion || status == cudaErrorNoKernelImageForDevice};
}

std::optional<GpuFault> run_one_kernel(int device) {
  const PayloadWords source{.seed = Seed(1), .weight = 1};
  std::array<std::uint64_t, 1024> words{};
  void* memory = nullptr;
  cudaError_t status = cudaSetDevice(device);
  if (status == cudaSuccess) status = cudaMalloc(&memory, sizeof words);
  if (status == cudaSuccess)
    status = launch_fill(static_cast<std::uint64_t*>(memory), words.size(), source, nullptr);
  if (status == cudaSuccess)
    status = cudaMemcpy(words.data(), memory, sizeof words, cudaMemcpyDeviceToHost);
  if (status == cudaSuccess) status = cudaFree(memory);
  if (status != cudaSuccess) return fault_of(status);
  for (std::size_t i = 0; i < words.size(); ++i)
    if (words[i] != source.at(i))
      return GpuFault{"a kernel gave a wrong result; check it with `dcgmi diag -r 2`"};
  return std::nullopt;
}

std::optional<GpuFault> run_one_kernel_in_time(int device) {
  const auto fault = std::make_shared<std::optional<GpuFault>>();
  try {
    call_within(driver_deadline(), "its first kernel", [=] { *fault = run_one_kernel(device); });
  } catch (const CallTimeout& timeout) {
    return GpuFault{fmt::format("{}; check `dmesg` for Xid errors", timeout.what())};
  }
  return *fault;
}

}  // namespace

std::optional<GpuFault> try_gpu(const Gpu& gpu) {
  if (gpu.is_faulty) return GpuFault{gpu.absent_because};
  if (gpu.visible == 0) return std::nullopt;
  static const std::optional<GpuFault> fault = run_one_kernel_in_time(gpu.index);
  return fault;
}

}  // namespace crosstalk
