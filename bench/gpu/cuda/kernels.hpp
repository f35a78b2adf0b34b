#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "bench/memory/payload_words.hpp"

// Each starts one kernel on `stream`. All pointers are to GPU memory.
namespace crosstalk {

void launch_fill(std::uint64_t* words, std::size_t count, PayloadWords source, cudaStream_t stream);

/// Lowers `first_wrong` to the index of any byte that differs from `source`'s, counted from its
/// byte `origin`.
void launch_check(const std::byte* bytes, std::size_t size, PayloadWords source, std::size_t origin,
                  unsigned long long* first_wrong, cudaStream_t stream);

void launch_add(std::byte* sum, const std::byte* addend, std::size_t size, cudaStream_t stream);

}  // namespace crosstalk
