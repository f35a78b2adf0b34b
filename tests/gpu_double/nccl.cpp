// The calls of NCCL that the program makes.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>

#include "nccl_communicator.hpp"
#include "settings.hpp"

namespace gpu_double {
namespace {

struct Group {
  Exchange exchange;
  ncclComm_t comm = nullptr;
  cudaStream_t stream = nullptr;
};
thread_local std::optional<Group> open_group;

Exchange& join_group(ncclComm_t comm, cudaStream_t stream) {
  if (!open_group) misuse("a send or receive outside a group would wait for its peer");
  open_group->comm = comm;
  open_group->stream = stream;
  return open_group->exchange;
}

std::size_t width_of(ncclDataType_t type) {
  if (type == ncclInt8 || type == ncclUint8) return 1;
  if (type != ncclInt32 && type != ncclUint32 && type != ncclFloat) misuse("a type not modelled");
  return 4;
}

/// NCCL moves 16 bytes at a time only where the buffers and the shards allow it.
std::string describe(const std::string& name, ncclDataType_t type, const void* from, const void* to,
                     std::size_t shard) {
  const auto bits =
      reinterpret_cast<std::uintptr_t>(from) | reinterpret_cast<std::uintptr_t>(to) | shard;
  return name + (type == ncclFloat ? " float" : " integer") +
         (bits % 16 == 0 ? " aligned" : " unaligned");
}

/// Each rank gets the sum of `size` bytes that lie `stride` × its rank into every input.
ncclResult_t sum(const char* name, const void* from, void* to, std::size_t size, std::size_t stride,
                 ncclDataType_t type, ncclRedOp_t operation, ncclComm_t comm, cudaStream_t stream) {
  if (operation != ncclSum || width_of(type) != 4) misuse("a reduction not modelled");
  const auto add =
      type == ncclFloat ? Exchange::Combine::add_floats : Exchange::Combine::add_integers;
  Exchange exchange;
  for (int peer = 0; peer < comm->size; ++peer) {
    exchange.send(peer, static_cast<const std::byte*>(from) + peer * stride, size);
    exchange.receive(peer, to, size, peer == 0 ? Exchange::Combine::copy : add);
  }
  return comm->enqueue(describe(name, type, from, to, stride), std::move(exchange), stream);
}

}  // namespace
}  // namespace gpu_double

using namespace gpu_double;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
ncclResult_t ncclGetVersion(int* version) {
  *version = static_cast<int>(setting("FAKE_NCCL_VERSION", NCCL_VERSION_CODE));
  return ncclSuccess;
}

const char* ncclGetErrorString(ncclResult_t result) {
  switch (result) {
    case ncclUnhandledCudaError:
      return "unhandled cuda error (run with NCCL_DEBUG=INFO for details)";
    case ncclSystemError:
      return "unhandled system error (run with NCCL_DEBUG=INFO for details)";
    case ncclInvalidUsage:
      return "invalid usage (run with NCCL_DEBUG=WARN for details)";
    case ncclRemoteError:
      return "remote process exited or there was a network error";
    default:
      return "unknown result code";
  }
}

const char* ncclGetLastError(ncclComm_t /*comm*/) { return last_warning(); }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  const MemoryFile file = MemoryFile::create(sizeof(Board));
  std::memcpy(id->internal, &file, sizeof file);
  return file.descriptor >= 0 ? ncclSuccess : ncclSystemError;
}

ncclResult_t ncclCommInitRank(ncclComm_t* made, int size, ncclUniqueId id, int rank) {
  if (size > most_nccl_ranks) misuse("more ranks than are modelled");
  if (has_fault("initFail")) return warn(ncclSystemError, "Bootstrap : no socket interface found");
  if (has_fault("initHang")) hang();
  MemoryFile file;
  std::memcpy(static_cast<void*>(&file), id.internal, sizeof file);
  auto* const board = reinterpret_cast<Board*>(file.map());
  if (board == nullptr) return warn(ncclRemoteError, "socketPollConnect: Connection refused");
  auto comm = std::make_unique<ncclComm>(*board, size, rank);
  const ncclResult_t result = comm->connect();
  *made = result == ncclSuccess ? comm.release() : nullptr;
  return result;
}

#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 26, 0)
ncclResult_t ncclCommInitRankConfig(ncclComm_t* made, int size, ncclUniqueId id, int rank,
                                    ncclConfig_t* config) {
  const ncclConfig_t fresh = NCCL_CONFIG_INITIALIZER;
  if (config->magic != fresh.magic) return ncclInvalidArgument;
  trace("connect traffic_class=" + std::to_string(config->trafficClass));
  return ncclCommInitRank(made, size, id, rank);
}
#endif

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  delete comm;
  return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* state) {
  *state = comm->state;
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t comm, cudaStream_t stream) {
  return sum("allreduce", from, to, count * width_of(type), 0, type, operation, comm, stream);
}

ncclResult_t ncclReduceScatter(const void* from, void* to, std::size_t count, ncclDataType_t type,
                               ncclRedOp_t operation, ncclComm_t comm, cudaStream_t stream) {
  const std::size_t shard = count * width_of(type);
  return sum("reduce-scatter", from, to, shard, shard, type, operation, comm, stream);
}

ncclResult_t ncclAllGather(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t stream) {
  const std::size_t shard = count * width_of(type);
  Exchange exchange;
  for (int peer = 0; peer < comm->size; ++peer) {
    exchange.send(peer, from, shard);
    exchange.receive(peer, static_cast<std::byte*>(to) + peer * shard, shard);
  }
  return comm->enqueue(describe("allgather", type, from, to, shard), std::move(exchange), stream);
}

ncclResult_t ncclGroupStart() {
  open_group.emplace();
  return ncclSuccess;
}

ncclResult_t ncclSend(const void* from, std::size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
  join_group(comm, stream).send(peer, from, count * width_of(type));
  return ncclSuccess;
}

ncclResult_t ncclRecv(void* to, std::size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  join_group(comm, stream).receive(peer, to, count * width_of(type));
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  if (!open_group) return ncclInvalidUsage;
  Group group = std::move(*open_group);
  open_group.reset();
  if (group.comm == nullptr) return ncclSuccess;
  const bool is_aligned = std::ranges::all_of(group.exchange.sends, [](const auto& send) {
    return (send.second.offset | send.second.size) % 16 == 0;
  });
  return group.comm->enqueue(is_aligned ? "group aligned" : "group unaligned",
                             std::move(group.exchange), group.stream);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
