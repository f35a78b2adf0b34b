#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/finding_code.hpp"

namespace crosstalk {

enum class Paths {
  hash,      ///< each trial gives every flow new ECMP entropy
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

/// What a transport's payload crosses the network as.
enum class Protocol {
  rdma,
  tcp,
  library,  ///< whatever the library picks, shared memory included
  memory,   ///< nothing: it stays inside a host
};
/// As in the record's /jobs/protocol.
std::string_view name_of(Protocol protocol);
Protocol parse_protocol(std::string_view name);

/// What a transport can do. Nothing else about it may decide anything, and least of all its name.
struct TransportTraits {
  /// How a library that picks its own NIC is steered, and the finding that says so.
  struct OwnNicChoice {
    FindingCode code;
    std::string_view variable;
  };

  std::string name;
  Protocol protocol = Protocol::library;
  bool owns_flows = false;      ///< it opens its own connections, so it can number and steer them
  bool takes_steering = false;  ///< a library that connects its QPs through libibverbs
  bool sets_traffic_class = false;
  bool runs_schedules = true;  ///< false where it has only its library's own collectives
  bool needs_gpu_memory = false;
  bool shares_control_network = false;  ///< it travels wherever the launch's own messages do
  bool survives_dead_peer = false;      ///< a rank can give up on a peer, and go on with others
  bool must_drain = false;              ///< a message that was posted cannot be abandoned
  std::optional<OwnNicChoice> own_nic_choice;
  std::optional<int> default_traffic_class;
  std::optional<int> default_service_level;

  /// A service level, a GID and an MTU.
  [[nodiscard]] bool has_rdma_settings() const { return protocol == Protocol::rdma; }
  [[nodiscard]] bool owns_queue_pairs() const { return protocol == Protocol::rdma && owns_flows; }
  [[nodiscard]] bool is_tcp() const { return protocol == Protocol::tcp; }
};

/// How a job's bytes travel.
struct TransportOptions {
  TransportTraits traits;
  Paths paths = Paths::native;
  Memory memory = Memory::host;
  int flows = 1;
  std::optional<int> traffic_class;
  std::optional<int> service_level;
  std::optional<int> gid_index;
  std::optional<int> mtu;
  int qps = 1;              ///< queue pairs that share each flow's path
  std::optional<int> pkey;  ///< the key itself, and not its index

  [[nodiscard]] bool steers_library() const {
    return traits.takes_steering && paths != Paths::native;
  }
};

}  // namespace crosstalk
