#include "patterns/steps/replay.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <utility>

#include "patterns/steps/graph_builder.hpp"

namespace crosstalk {
namespace {

class Replayer {
 public:
  Replayer(const CallTrace& trace, int ranks, int ranks_per_host)
      : trace_(trace),
        builder_({.ranks = ranks, .ranks_per_host = ranks_per_host, .stage_stride = ranks}) {}

  StepGraph build(double scale) && {
    for (const TracedCall& call : trace_.calls) {
      compute_until(Duration(call.issued_ns));
      const CommStream stream = stream_of(call);
      const double bytes = std::ceil(static_cast<double>(call.bytes) * scale);
      GraphBuilder::Ops& last = last_of_group_[{stream.degree, stream.stride}];
      last = builder_.call(
          stream, std::string(name_of(call.kind)), static_cast<Bytes>(std::min(bytes, 1e15)),
          call.kind == CallKind::allreduce || call.kind == CallKind::barrier ? 2 : 1,
          both(last, computed_));
      for (const int op : last) under_way_.emplace(Duration(call.needed_ns), op);
    }
    compute_until(Duration(trace_.compute_ns));
    return std::move(builder_).finish();
  }

 private:
  [[nodiscard]] static CommStream stream_of(const TracedCall& call) {
    CommStream stream{.degree = call.ranks, .stride = call.stride};
    stream.name = fmt::format("{} ranks", stream.degree) +
                  (stream.stride > 1 ? fmt::format(", {} apart", stream.stride) : "");
    if (call.kind == CallKind::alltoall) stream.kind = CommStream::Kind::dispatch;
    if (call.kind == CallKind::broadcast || call.kind == CallKind::reduce ||
        call.kind == CallKind::send)
      stream.kind = CommStream::Kind::chain;
    return stream;
  }

  /// Stops wherever the trace waited for a call.
  void compute_until(Duration time) {
    GraphBuilder::Ops awaited;
    const auto compute_to = [&](Duration end) {
      computed_ = {builder_.compute(0, "compute", end - clock_, std::exchange(awaited, {}))};
      clock_ = end;
    };
    for (; !under_way_.empty() && under_way_.begin()->first <= time;
         under_way_.erase(under_way_.begin())) {
      const auto [needed, op] = *under_way_.begin();
      if (needed > clock_) compute_to(needed);
      awaited.push_back(op);
    }
    if (time > clock_ || !awaited.empty()) compute_to(std::max(time, clock_));
  }

  const CallTrace& trace_;
  GraphBuilder builder_;
  Duration clock_{0};
  GraphBuilder::Ops computed_;
  std::multimap<Duration, int> under_way_;  ///< by when each is needed
  std::map<std::pair<int, int>, GraphBuilder::Ops> last_of_group_;
};

}  // namespace

CallTrace with_groups_resized(CallTrace trace, int ranks, int ranks_per_host) {
  // Where a boundary between the traced job's groups falls among these ranks.
  const auto resized = [&](int extent) {
    if (ranks == trace.ranks) return extent;
    if (extent >= trace.ranks) return ranks;
    return std::gcd(std::gcd(extent, ranks_per_host) * std::max(extent / gpus_in_a_host, 1), ranks);
  };
  for (TracedCall& call : trace.calls) {
    const int extent = call.ranks > 0 ? resized(call.stride * call.ranks) : ranks;
    call.stride = call.ranks > 0 ? resized(call.stride) : 1;
    call.ranks = std::gcd(std::max(extent / call.stride, 1), ranks / call.stride);
  }
  if (const auto alone =
          std::erase_if(trace.calls, [](const TracedCall& call) { return call.ranks == 1; }))
    trace.left_out["calls whose group is one rank"] = static_cast<std::int64_t>(alone);
  return trace;
}

StepGraph replay_graph(const CallTrace& trace, int ranks, int ranks_per_host, double scale) {
  return Replayer(with_groups_resized(trace, ranks, ranks_per_host), ranks, ranks_per_host)
      .build(scale);
}

}  // namespace crosstalk
