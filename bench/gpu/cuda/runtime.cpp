#include "bench/gpu/cuda/runtime.hpp"

#include <cstdio>

#include "core/files.hpp"

namespace crosstalk {
namespace {

constexpr const char* gpu_timeout_variable = "CROSSTALK_GPU_TIMEOUT";

std::string advice_on_cuda(cudaError_t status) {
  switch (status) {
    case cudaErrorSystemNotReady:
      return "check that the NVSwitches' fabric manager runs: `systemctl status "
             "nvidia-fabricmanager`";
    case cudaErrorDevicesUnavailable:
    case cudaErrorMemoryAllocation:
      return "check with `nvidia-smi` whether another process holds it";
    case cudaErrorInsufficientDriver:
    case cudaErrorUnsupportedPtxVersion:
      return fmt::format(
          "this program is for CUDA {}.{}, so update the driver, or build with the toolkit that "
          "`nvidia-smi` names",
          CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    case cudaErrorNoKernelImageForDevice:
      return "build with this GPU in CMAKE_CUDA_ARCHITECTURES";
    case cudaErrorNoDevice: {
      const auto visible = environment_value("CUDA_VISIBLE_DEVICES");
      return fmt::format(
          "ask the scheduler for GPUs{}, or set CUDA_VISIBLE_DEVICES to nothing to leave them out",
          visible ? ", fix CUDA_VISIBLE_DEVICES=" + *visible : "");
    }
    default:
      return "check `nvidia-smi`, and `dmesg` for Xid errors";
  }
}

void* allocate_by(cudaError_t (*call)(void**, std::size_t), Bytes size, std::string_view where) {
  const auto memory = std::make_shared<void*>();
  call_on_gpu(driver_deadline(), fmt::format("allocating {}", where), [=] {
    if (const cudaError_t status = call(memory.get(), size); status != cudaSuccess)
      throw InputError("cannot allocate {} of {}: {}; use a smaller size", format_size(size), where,
                       describe_cuda(status));
  });
  return *memory;
}

}  // namespace

std::string describe_cuda(cudaError_t status) {
  return fmt::format("{} ({}, {})", cudaGetErrorString(status), cudaGetErrorName(status),
                     static_cast<int>(status));
}

std::string explain_cuda(cudaError_t status) {
  return describe_cuda(status) + "; " + advice_on_cuda(status);
}

Deadline driver_deadline() {
  // Without persistence mode, the driver starts a host's GPUs one by one for each process.
  static const Duration limit = located(gpu_timeout_variable, [] {
    const Duration given = parse_duration(environment_value(gpu_timeout_variable).value_or("120s"));
    if (given <= Duration::zero()) throw InputError("it must be longer than zero");
    return given;
  });
  return {limit, gpu_timeout_variable};
}

void call_on_gpu(const Deadline& deadline, std::string_view what, std::function<void()> call) {
  int device = 0;
  check_cuda(cudaGetDevice(&device), "name its GPU");
  call_within(deadline, what, [device, call = std::move(call)] {
    check_cuda(cudaSetDevice(device), "use its GPU");  // each thread has its own
    call();
  });
}

void release_on_gpu(std::function<void()> release) noexcept {
  try {
    call_on_gpu(driver_deadline(), "releasing the GPU", std::move(release));
  } catch (const std::exception& failure) {
    std::ignore = std::fprintf(stderr, "crosstalk: warning: %s\n", failure.what());
  }
}

DeviceMemory allocate_on_gpu(Bytes size) {
  return DeviceMemory(allocate_by(cudaMalloc, size, "GPU memory"));
}

PinnedMemory allocate_pinned(Bytes size) {
  return PinnedMemory(allocate_by(cudaMallocHost, size, "pinned host memory"));
}

}  // namespace crosstalk
