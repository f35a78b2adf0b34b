#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/units.hpp"

namespace crosstalk {

enum class CallKind {
  allreduce,
  allgather,
  reduce_scatter,
  alltoall,
  broadcast,
  reduce,
  send,
  barrier
};
std::string_view name_of(CallKind kind);
/// From any library's name for it, such as `_allgather_base`. Nothing if it cannot be replayed.
std::optional<CallKind> find_call_kind(std::string_view name);

/// Times are on a clock that stops while the rank waits for the network.
struct TracedCall {
  CallKind kind = CallKind::allreduce;
  Bytes bytes = 0;  ///< of the whole vector, or of an all-to-all's send buffer
  int ranks = 0;    ///< in its group; 0 where the trace does not say
  int stride = 1;
  std::int64_t issued_ns = 0;
  std::int64_t needed_ns = 0;  ///< from then on, the rank waits for it
  bool is_shard = false;       ///< `bytes` is one rank's part, since the group is unknown
};

/// One rank's communication, in the order in which it was issued.
struct CallTrace {
  int ranks = 0;  ///< of the traced job; 0 where the trace does not say
  std::int64_t compute_ns = 0;
  std::vector<TracedCall> calls;
  std::map<std::string, std::int64_t> left_out;  ///< what it held that is not replayed, counted

  /// Refuses an impossible call, and one too many.
  void add(const TracedCall& call);
  void leave_out_receive() { ++left_out["receives, which the sends stand for"]; }
};

/// The stride of a group, from its first ranks. Refuses one that is not evenly spaced.
int stride_of(std::span<const std::int64_t> ranks);

/// A short text, which the other ranks and the record get in place of the trace's file.
std::string trace_text(const CallTrace& trace);
CallTrace trace_from_text(const std::string& text);

/// PyTorch's profiler's JSON, Chakra or AICB's table, each plain or gzipped.
CallTrace read_trace(const std::string& path);

}  // namespace crosstalk
