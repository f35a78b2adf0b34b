#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "bench/host/deadline.hpp"
#include "bench/memory/host_arena.hpp"
#include "plan/transport_options.hpp"

namespace crosstalk {

/// The GPU of one rank.
struct Gpu {
  int visible = 0;  ///< how many the rank can see
  int index = 0;
  std::string name;
  std::string pci;
  std::string absent_because;  ///< the cause and the fix, where it can see none
  bool is_faulty = false;      ///< it can see none, on a host that should have some
  bool has_dmabuf = false;
  bool has_peermem = false;
};

/// A host's ranks take the GPUs that they can see in turn. This puts no load on any.
Gpu find_gpu(int rank_in_host);

struct GpuFault {
  std::string cause;         ///< with the fix
  bool is_of_build = false;  ///< the GPU may be healthy, and cannot run this build's kernels
};

/// Runs a kernel on the process's one GPU, the first time. A host without GPUs has no fault.
std::optional<GpuFault> try_gpu(const Gpu& gpu);

/// `call_within`, on the GPU of the calling thread's buffers.
void call_on_gpu(const Deadline& deadline, std::string_view what, std::function<void()> call);

/// A buffer on `gpu`; if it `is_staged`, with a copy in pinned host memory for the NIC to use.
/// Refuses where there is no GPU.
std::unique_ptr<Arena> make_gpu_arena(const Gpu& gpu, Bytes size, bool is_staged);

/// In the kind of memory that a job asks for.
inline std::unique_ptr<Arena> make_arena(const Gpu& gpu, Memory memory, Bytes size,
                                         bool is_shared = false) {
  if (memory == Memory::host) return std::make_unique<HostArena>(size, is_shared);
  return make_gpu_arena(gpu, size, memory == Memory::cuda_staged);
}

}  // namespace crosstalk
