#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "bench/memory/payload_words.hpp"

// Each starts one kernel on `stream`. Pointers are to GPU memory.
namespace crosstalk {

cudaError_t launch_fill(std::uint64_t* words, std::size_t count, PayloadWords source,
                        cudaStream_t stream);

/// Lowers `first_wrong` to the index of any byte that differs from `source`'s, counted from its
/// byte `origin`.
cudaError_t launch_check(const std::byte* bytes, std::size_t size, PayloadWords source,
                         std::size_t origin, unsigned long long* first_wrong, cudaStream_t stream);

cudaError_t launch_add(std::byte* sum, const std::byte* addend, std::size_t size,
                       cudaStream_t stream);

/// Holds the stream until the host has raised `opened`, in pinned memory, to `ticket`. It gives way
/// after about 0.1 s, since a call that the host makes meanwhile may wait for the GPU.
cudaError_t launch_gate(const std::uint64_t* opened, std::uint64_t ticket, cudaStream_t stream);

}  // namespace crosstalk
