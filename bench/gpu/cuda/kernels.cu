#include <algorithm>

#include "bench/gpu/cuda/kernels.hpp"

namespace crosstalk {
namespace {

constexpr unsigned threads = 256;

unsigned blocks_for(std::size_t items) {
  return static_cast<unsigned>(std::clamp<std::size_t>((items + threads - 1) / threads, 1, 8192));
}

__device__ std::size_t first_item() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ std::size_t stride() { return std::size_t{gridDim.x} * blockDim.x; }

__device__ std::uint64_t word_at(const PayloadWords& source, std::size_t index) {
  const std::uint64_t word = source.at(index);
  if (!source.holds_floats) return word;
  const std::uint64_t low = __float_as_uint(static_cast<float>(static_cast<unsigned>(word)));
  const std::uint64_t high = __float_as_uint(static_cast<float>(static_cast<unsigned>(word >> 32)));
  return high << 32 | low;
}

__global__ void fill(std::uint64_t* words, std::size_t count, PayloadWords source) {
  for (std::size_t i = first_item(); i < count; i += stride()) words[i] = word_at(source, i);
}

__global__ void check(const std::uint8_t* bytes, std::size_t size, PayloadWords source,
                      std::size_t origin, unsigned long long* first_wrong) {
  for (std::size_t index = origin / 8 + first_item(); index * 8 < origin + size;
       index += stride()) {
    const std::uint64_t word = word_at(source, index);
    for (std::size_t byte = 0; byte < 8; ++byte) {
      const std::size_t i = index * 8 + byte - origin;  // before the origin, it wraps past `size`
      if (i >= size || bytes[i] == static_cast<std::uint8_t>(word >> byte * 8)) continue;
      atomicMin(first_wrong, static_cast<unsigned long long>(i));
      return;
    }
  }
}

/// The first `vectors` × 16 bytes go 16 at a time, and the rest one by one.
__global__ void add(std::uint8_t* sum, const std::uint8_t* addend, std::size_t size,
                    std::size_t vectors) {
  for (std::size_t i = first_item(); i < vectors; i += stride()) {
    const uint4 one = reinterpret_cast<const uint4*>(sum)[i];
    const uint4 other = reinterpret_cast<const uint4*>(addend)[i];
    reinterpret_cast<uint4*>(sum)[i] = {__vadd4(one.x, other.x), __vadd4(one.y, other.y),
                                        __vadd4(one.z, other.z), __vadd4(one.w, other.w)};
  }
  for (std::size_t i = vectors * sizeof(uint4) + first_item(); i < size; i += stride())
    sum[i] = static_cast<std::uint8_t>(sum[i] + addend[i]);
}

__global__ void gate(const volatile std::uint64_t* opened, std::uint64_t ticket) {
  constexpr long long most_cycles = 200'000'000;
  const long long begun = clock64();
  while (*opened < ticket && clock64() - begun < most_cycles) __nanosleep(100);
}

template <class... Parameters, class... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), unsigned blocks, unsigned block_size,
                   cudaStream_t stream, Arguments... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(blocks);
  config.blockDim = dim3(block_size);
  config.stream = stream;
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

}  // namespace

cudaError_t launch_fill(std::uint64_t* words, std::size_t count, PayloadWords source,
                        cudaStream_t stream) {
  return launch(fill, blocks_for(count), threads, stream, words, count, source);
}

cudaError_t launch_check(const std::byte* bytes, std::size_t size, PayloadWords source,
                         std::size_t origin, unsigned long long* first_wrong, cudaStream_t stream) {
  return launch(check, blocks_for(size / 8), threads, stream,
                reinterpret_cast<const std::uint8_t*>(bytes), size, source, origin, first_wrong);
}

cudaError_t launch_add(std::byte* sum, const std::byte* addend, std::size_t size,
                       cudaStream_t stream) {
  const auto addresses =
      reinterpret_cast<std::uintptr_t>(sum) | reinterpret_cast<std::uintptr_t>(addend);
  const std::size_t vectors = addresses % sizeof(uint4) == 0 ? size / sizeof(uint4) : 0;
  return launch(add, blocks_for(vectors > 0 ? vectors : size), threads, stream,
                reinterpret_cast<std::uint8_t*>(sum), reinterpret_cast<const std::uint8_t*>(addend),
                size, vectors);
}

cudaError_t launch_gate(const std::uint64_t* opened, std::uint64_t ticket, cudaStream_t stream) {
  return launch(gate, 1, 1, stream, opened, ticket);
}

}  // namespace crosstalk
