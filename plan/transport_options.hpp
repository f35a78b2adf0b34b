#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace crosstalk {

enum class Paths {
  hash,      ///< each trial draws every flow's entropy
  native,    ///< whatever the kernel or the library does
  disjoint,  ///< the least maximum link load over all jobs
  collide,   ///< as many flows as can be on the same links
  pinned,    ///< the destination's place under its leaf picks the path
  spray,     ///< several flows on different paths, and each chunk on the least busy
};
std::string_view name_of(Paths paths);

constexpr bool is_steered(Paths paths) { return paths != Paths::hash && paths != Paths::native; }

enum class Memory {
  host,
  cuda,         ///< the NIC reads and writes the GPU's memory
  cuda_staged,  ///< GPU buffers, copied through pinned host memory
};

std::string_view name_of(Memory memory);

/// How a job's bytes travel.
struct TransportOptions {
  std::string name;
  Paths paths = Paths::native;
  Memory memory = Memory::host;
  int flows = 1;
  std::optional<int> traffic_class;
  std::optional<int> service_level;
  std::optional<int> gid_index;
  std::optional<int> mtu;
  int qps = 1;  ///< queue pairs that share each flow's path
};

/// What a scenario may ask of a transport.
struct TransportTraits {
  std::string_view name;
  bool owns_flows = false;  ///< it opens its own connections, so it can number and steer them
  bool sets_traffic_class = false;
  bool has_rdma_settings = false;  ///< service level, GID and MTU
  std::optional<int> default_traffic_class;
  std::optional<int> default_service_level;
};

}  // namespace crosstalk
