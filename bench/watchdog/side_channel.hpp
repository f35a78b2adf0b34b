#pragma once

#include <functional>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "bench/bootstrap/rank_context.hpp"
#include "bench/bootstrap/rank_state.hpp"
#include "core/descriptor.hpp"

namespace crosstalk {

/// Lets ranks' watchdogs call each other over plain TCP on the management network, without MPI.
class SideChannel {
 public:
  enum class Request : std::int64_t { state, alarm, leave };

  /// Collective. `answer` runs on a thread of its own.
  SideChannel(const RankContext& context, std::function<RankState(Request)> answer);
  SideChannel(const SideChannel&) = delete;
  SideChannel& operator=(const SideChannel&) = delete;
  ~SideChannel();

  /// Calls many at once. It takes `call_timeout` only if one is silent.
  [[nodiscard]] std::vector<RankState> call(std::span<const int> ranks, Request request,
                                            Duration call_timeout) const;
  /// Every rank's state, through the first rank of each of √n runs of √n. It has nothing for the
  /// rest of a run whose first is silent, and takes twice `call_timeout` at the most.
  [[nodiscard]] std::vector<std::optional<RankState>> call_along_tree(Duration call_timeout) const;

 private:
  void serve() const;
  /// The caller has it all once the connection is closed.
  void reply(const Descriptor& caller, const std::vector<RankState>& states) const;

  std::function<RankState(Request)> answer_;
  int rank_;
  Descriptor listener_;
  std::uint64_t token_ = 0;  ///< a caller without it is dropped
  std::vector<SocketAddress> addresses_;
  std::jthread server_;
};

}  // namespace crosstalk
