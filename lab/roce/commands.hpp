#pragma once

#include <infiniband/verbs.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <variant>

// The interface between the verbs provider in a rank and the emulated NIC. Commands go over a
// socket, in place of doorbells. The NIC reaches the rank's memory, and its completion queues, by
// address.
namespace crosstalk::roce {

// What the NIC can do. The sizes of queues and messages are a ConnectX's.
inline constexpr std::uint32_t max_sge = 4;
inline constexpr std::uint32_t max_inline = 256;
inline constexpr std::uint32_t max_queue_depth = 32768;
inline constexpr int max_cq_entries = 4194303;
inline constexpr std::uint32_t max_message = 1U << 30;
inline constexpr int max_reads = 16;
/// As on mlx5: a link-local and an IPv4 address, each for RoCE v1 and then v2.
inline constexpr int gid_count = 4;
inline constexpr int routed_gid = 3;

struct Cqe {
  ibv_wc completion;
  std::uint32_t retired;  ///< the work requests of its queue that have ended so far
  bool is_send;
  std::uint8_t lap;  ///< written last, so the entry is whole when it matches `lap_of`
};

constexpr std::uint8_t lap_of(std::uint64_t entry, std::uint32_t capacity) {
  return static_cast<std::uint8_t>(1 + entry / capacity % 2);
}

/// What the NIC writes to a completion channel's pipe, or to the pipe of asynchronous events.
struct Event {
  std::uint32_t object;  ///< a CQ's handle or a QP's number
  ibv_event_type type;
};

struct OpenDevice {
  int async_pipe;
};
struct QueryPort {};
struct RegisterMemory {
  std::uint32_t domain;
  unsigned access;
  std::uint64_t address;
  std::uint64_t iova;
  std::uint64_t length;
};
struct DeregisterMemory {
  std::uint32_t key;
};
struct CreateCq {
  std::uint64_t ring;
  std::uint64_t consumed_at;  ///< the address of the count of entries polled
  std::uint32_t capacity;
  int channel_pipe;
};
struct DestroyCq {
  std::uint32_t cq;
};
struct CreateQp {
  std::uint32_t domain;
  std::uint32_t send_cq;
  std::uint32_t receive_cq;
};
struct ModifyQp {
  std::uint32_t qp;
  int mask;
  ibv_qp_attr attributes;
  ibv_gid_entry source{};  ///< at the path's index of the GID table
};
struct QueryQp {
  std::uint32_t qp;
};
struct DestroyQp {
  std::uint32_t qp;
};

struct ScatterList {
  std::array<ibv_sge, max_sge> entries;  ///< the unused ones are empty

  [[nodiscard]] std::uint64_t length() const {
    std::uint64_t sum = 0;
    for (const ibv_sge& entry : entries) sum += entry.length;
    return sum;
  }
};

// These three get no reply.
struct ArmCq {
  std::uint32_t cq;
  std::uint64_t consumed;
};
struct PostReceive {
  std::uint32_t qp;
  std::uint64_t id;
  ScatterList into;
};
struct PostSend {
  std::uint32_t qp;
  std::uint64_t id;
  ibv_wr_opcode opcode;
  bool is_signalled;
  bool is_inline;
  std::uint32_t immediate;
  std::uint32_t remote_key;
  std::uint64_t remote_address;
  ScatterList from;
  std::array<std::uint8_t, max_inline> inline_data;
};

using NicCommand =
    std::variant<OpenDevice, QueryPort, RegisterMemory, DeregisterMemory, CreateCq, DestroyCq,
                 CreateQp, ModifyQp, QueryQp, DestroyQp, ArmCq, PostReceive, PostSend>;
static_assert(std::is_trivially_copyable_v<NicCommand>);

struct PortState {
  bool is_up = true;
  ibv_mtu mtu = IBV_MTU_4096;
  std::uint32_t address = 0;  ///< IPv4, in network order
};

struct Reply {
  int error = 0;
  std::uint32_t handle = 0;  ///< of what was made
  PortState port;
  ibv_qp_attr attributes{};
};

constexpr std::uint32_t bytes_in(ibv_mtu mtu) { return 128U << mtu; }

/// The GID at an index under `gid_count`.
inline ibv_gid gid_of(std::uint32_t address, int index) {
  ibv_gid gid{};
  const bool is_link_local = index < 2;
  gid.raw[0] = is_link_local ? 0xfe : 0;
  gid.raw[1] = is_link_local ? 0x80 : 0;
  gid.raw[10] = gid.raw[11] = is_link_local ? 0 : 0xff;
  std::memcpy(&gid.raw[12], &address, sizeof address);
  return gid;
}

/// The IPv4 address that a GID ends in.
inline std::uint32_t address_in(const ibv_gid& gid) {
  std::uint32_t address = 0;
  std::memcpy(&address, &gid.raw[12], sizeof address);
  return address;
}

/// `device` is uverbs0, uverbs1... The address is abstract, so each host's network namespace has
/// its own.
inline sockaddr_un command_socket_of(const std::string& device) {
  sockaddr_un address{.sun_family = AF_UNIX};
  ("crosstalk/" + device).copy(&address.sun_path[1], sizeof address.sun_path - 1);
  return address;
}

}  // namespace crosstalk::roce
