// The program's own kernels, compiled for the CPU. A grid's threads run one after another.
#include <bit>
#include <cstdint>
#include <type_traits>

#include "device_memory.hpp"
#include "settings.hpp"
#include "streams.hpp"

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
#undef __global__
#undef __device__
#define __global__
#define __device__

namespace {

struct Place {
  unsigned x;
};
[[gnu::tls_model("initial-exec")]] thread_local Place gridDim, blockDim, blockIdx, threadIdx;

unsigned __vadd4(unsigned one, unsigned other) {
  unsigned sums = 0;
  for (int shift = 0; shift < 32; shift += 8)
    sums |= ((one >> shift) + (other >> shift)) % 256 << shift;
  return sums;
}

unsigned __float_as_uint(float value) { return std::bit_cast<unsigned>(value); }

void atomicMin(unsigned long long* least, unsigned long long value) {
  if (value < *least) *least = value;
}

/// At 2 GHz.
long long clock64() {
  return 2 * std::chrono::nanoseconds(gpu_double::Clock::now().time_since_epoch()).count();
}

void __nanosleep(unsigned /*nanoseconds*/) { gpu_double::pause_briefly(); }

template <class Argument>
Argument as_the_gpu_sees(Argument argument) {
  if constexpr (std::is_pointer_v<Argument>)
    return reinterpret_cast<Argument>(gpu_double::resolve(argument, 0));
  else
    return argument;
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments... arguments) {
  if (gpu_double::has_fault("ptx")) return cudaErrorUnsupportedPtxVersion;
  const unsigned blocks = config->gridDim.x;
  const unsigned threads = config->blockDim.x;
  if (blocks == 0 || threads == 0 || threads > 1024) return cudaErrorInvalidConfiguration;
  gpu_double::stream_of(config->stream).push([=, ... given = as_the_gpu_sees(arguments)] {
    if (gpu_double::has_fault("kernelHang")) gpu_double::hang();
    if (gpu_double::has_fault("noKernel")) return;
    gridDim = {blocks};
    blockDim = {threads};
    for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x)
      for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) kernel(given...);
  });
  return cudaSuccess;
}

}  // namespace
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)

#include "bench/gpu/cuda/kernels.cu"
