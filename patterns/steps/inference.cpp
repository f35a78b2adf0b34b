#include "patterns/steps/inference.hpp"

#include <cmath>

#include "patterns/steps/graph_builder.hpp"

namespace crosstalk {

StepGraph moe_graph(const Workload& work, int ranks_per_host, const ExpertLayer& layer) {
  GraphBuilder builder(
      {.ranks = work.ranks, .ranks_per_host = ranks_per_host, .stage_stride = work.ranks});
  CommStream stream{
      .name = "ep", .kind = CommStream::Kind::dispatch, .degree = layer.group, .skew = layer.skew};
  const int experts = builder.compute(0, "experts", layer.compute,
                                      builder.call(stream, "dispatch", work.size, 1, {}));
  stream.kind = CommStream::Kind::combine;
  builder.call(stream, "combine", work.size, 1, {experts});
  return std::move(builder).finish();
}

StepGraph kv_transfer_graph(const Workload& work, int ranks_per_host, const KvRequests& requests) {
  // On one host, each rank stands for a host.
  const int instance = ranks_per_host < work.ranks ? ranks_per_host : 1;
  const int instances = work.ranks / instance;
  const int prefills = instances / 2;
  GraphBuilder builder({.ranks = work.ranks,
                        .ranks_per_host = ranks_per_host,
                        .stages = instances,
                        .stage_stride = instance});
  for (int prefill = 0; prefill < prefills; ++prefill)
    for (int request = 0; request < requests.count; ++request) {
      const Seed seed = work.seed.with("request").with(prefill).with(request);
      // Whole microseconds, so that every host's libm gives the same.
      const Duration gap = std::chrono::round<std::chrono::microseconds>(
          scaled(requests.mean_gap, -std::log1p(-seed.with("gap").fraction())));
      const int decode = prefills + static_cast<int>(seed.with("to").below(instances - prefills));
      builder.send("kv", prefill, decode, "KV cache", work.size,
                   {builder.compute(prefill, "prefill", gap)});
    }
  return std::move(builder).finish();
}

}  // namespace crosstalk
