#pragma once

#include <nccl.h>

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "device_memory.hpp"
#include "streams.hpp"

namespace gpu_double {

inline constexpr int most_nccl_ranks = 128;

/// What a rank lets one peer read in a collective.
struct Offer {
  MemoryFile file;
  std::size_t offset = 0;
  std::size_t size = 0;
};

/// The memory that a communicator's ranks share.
struct Board {
  struct Member {
    std::array<char, 256> host_and_gpu;
    std::array<std::uint8_t, 16> gid;
    std::array<Offer, most_nccl_ranks> offers;
  };
  std::atomic<long> arrivals;
  std::array<Member, most_nccl_ranks> members;
};

/// One rank's part in a collective, or in a group of sends and receives.
struct Exchange {
  enum class Combine { copy, add_floats, add_integers };
  struct Receive {
    int peer = 0;
    std::byte* to = nullptr;
    std::size_t size = 0;
    Combine combine = Combine::copy;
  };

  std::map<int, Offer> sends;
  std::vector<Receive> receives;

  void send(int peer, const void* from, std::size_t size);
  void receive(int peer, void* to, std::size_t size, Combine combine = Combine::copy);
};

/// Keeps `text` for ncclGetLastError.
ncclResult_t warn(ncclResult_t result, const std::string& text);
const char* last_warning();

}  // namespace gpu_double

struct ncclComm {  // NOLINT(readability-identifier-naming)
 public:
  ncclComm(gpu_double::Board& board, int ranks, int own_rank);
  ncclComm(const ncclComm&) = delete;
  ncclComm& operator=(const ncclComm&) = delete;
  /// Ends whatever is still on the GPU.
  ~ncclComm();

  /// Waits for every rank.
  ncclResult_t connect();
  ncclResult_t enqueue(const std::string& call, gpu_double::Exchange exchange, cudaStream_t stream);

  const int size;
  const int rank;
  std::atomic<ncclResult_t> state = ncclSuccess;

 private:
  /// False if the communicator was aborted first.
  bool wait_until(const std::function<bool()>& condition) const;
  bool meet();
  void connect_qps(const gpu_double::Exchange& exchange);
  void run(const gpu_double::Exchange& exchange);
  void pull(const gpu_double::Exchange::Receive& receive);
  void serve_as_proxy();

  gpu_double::Board& board_;
  int gpu_ = gpu_double::current_gpu();
  long meetings_ = 0;
  std::set<int> connected_;
  std::atomic<long> queued_ = 0;
  std::atomic<long> ended_ = 0;
  std::atomic<long> hand_offs_asked_ = 0;
  std::atomic<long> hand_offs_done_ = 0;
  std::atomic<bool> is_aborted_ = false;
  std::thread proxy_;
};
