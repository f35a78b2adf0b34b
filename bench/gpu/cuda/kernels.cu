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

__global__ void fill(std::uint64_t* words, std::size_t count, PayloadWords source) {
  for (std::size_t i = first_item(); i < count; i += stride()) words[i] = source.at(i);
}

__global__ void check(const std::uint8_t* bytes, std::size_t size, PayloadWords source,
                      std::size_t origin, unsigned long long* first_wrong) {
  for (std::size_t i = first_item(); i < size; i += stride()) {
    const std::size_t place = origin + i;
    if (bytes[i] == static_cast<std::uint8_t>(source.at(place / 8) >> place % 8 * 8)) continue;
    atomicMin(first_wrong, static_cast<unsigned long long>(i));
    return;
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

}  // namespace

void launch_fill(std::uint64_t* words, std::size_t count, PayloadWords source,
                 cudaStream_t stream) {
  fill<<<blocks_for(count), threads, 0, stream>>>(words, count, source);
}

void launch_check(const std::byte* bytes, std::size_t size, PayloadWords source, std::size_t origin,
                  unsigned long long* first_wrong, cudaStream_t stream) {
  check<<<blocks_for(size), threads, 0, stream>>>(reinterpret_cast<const std::uint8_t*>(bytes),
                                                  size, source, origin, first_wrong);
}

void launch_add(std::byte* sum, const std::byte* addend, std::size_t size, cudaStream_t stream) {
  const auto addresses =
      reinterpret_cast<std::uintptr_t>(sum) | reinterpret_cast<std::uintptr_t>(addend);
  const std::size_t vectors = addresses % sizeof(uint4) == 0 ? size / sizeof(uint4) : 0;
  add<<<blocks_for(vectors > 0 ? vectors : size), threads, 0, stream>>>(
      reinterpret_cast<std::uint8_t*>(sum), reinterpret_cast<const std::uint8_t*>(addend), size,
      vectors);
}

}  // namespace crosstalk
