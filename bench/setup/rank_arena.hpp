#pragma once

#include "bench/bootstrap/rank_context.hpp"
#include "bench/host/numa.hpp"

namespace crosstalk {

/// An arena whose host memory is on the NUMA node of the rank's NIC.
inline std::unique_ptr<Arena> make_rank_arena(const RankDevices& devices, Memory memory, Bytes size,
                                              bool is_shared = false) {
  // Pinned and huge pages are placed at once, and others when they are first touched.
  const NumaPreference near_nic(devices.memory_node);
  auto arena = make_arena(devices.gpu, memory, size, is_shared);
  if (memory == Memory::host && devices.memory_node)
    prefer_numa_node(arena->bytes(), *devices.memory_node);
  return arena;
}

}  // namespace crosstalk
