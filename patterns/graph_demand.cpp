#include <map>

#include "patterns/call_sizes.hpp"
#include "patterns/graph_traffic.hpp"

namespace crosstalk {
namespace {

/// `bytes` has what each class of members is sent in a step.
void add_group(Demand& demand, const CommStream& stream, RankSpan group,
               const std::vector<Bytes>& bytes) {
  using Kind = CommStream::Kind;
  if (stream.kind == Kind::ring || stream.kind == Kind::chain) {
    const bool is_ring = stream.kind == Kind::ring;
    for (int place = 0; place < group.count - (is_ring ? 0 : 1); ++place)
      demand.push_back({{group.at(place)},
                        {group.at((place + 1) % group.count)},
                        bytes[0] * (is_ring ? group.count - 1 : 1)});
    return;
  }
  const auto classes = static_cast<int>(bytes.size());
  const auto members = [&](int kind) {
    return RankSpan{group.at(kind), (group.count - kind + classes - 1) / classes,
                    group.stride * classes};
  };
  for (int from = 0; from < classes; ++from)
    for (int to = 0; to < classes; ++to)
      demand.push_back(
          {members(from), members(to), bytes[stream.kind == Kind::dispatch ? to : from]});
}

Demand demand_of_stream(const StepGraph& graph, const CommStream& stream,
                        const std::vector<Bytes>& bytes) {
  Demand demand;
  const int shift = (stream.to_stage - stream.stage) * graph.stage_stride;
  for (int first = stream.stage * graph.stage_stride; first < graph.ranks;
       first += graph.stage_stride * graph.stages)
    for (int rank = first; rank < first + graph.stage_stride; ++rank) {
      if (stream.kind == CommStream::Kind::send)
        demand.push_back({{rank}, {rank + shift}, bytes[0]});
      else if (rank / stream.stride % stream.degree == 0)
        add_group(demand, stream, {rank, stream.degree, stream.stride}, bytes);
    }
  return demand;
}

}  // namespace

std::vector<Demand> stream_demands(const Workload& work) {
  const StepGraph& graph = *work.graph;
  std::vector<CallSizes> sizes;
  std::vector<std::vector<Bytes>> bytes;
  bytes.reserve(graph.streams.size());
  for (const CommStream& stream : graph.streams)
    bytes.emplace_back(sizes.emplace_back(stream, work.seed).classes());
  for (const GraphOp& op : graph.ops)
    for (int kind = 0; op.is_call() && kind < sizes[op.stream].classes(); ++kind)
      bytes[op.stream][kind] += op.repeats * sizes[op.stream].of(op.size, kind);
  std::vector<Demand> demands;
  demands.reserve(bytes.size());
  for (std::size_t stream = 0; stream < bytes.size(); ++stream)
    demands.push_back(demand_of_stream(graph, graph.streams[stream], bytes[stream]));
  return demands;
}

Demand graph_demand(const Workload& work) {
  const auto ends_of = [](const Traffic& each) {
    return std::tuple(each.senders.first, each.receivers.first, each.senders.count,
                      each.receivers.count, each.senders.stride);
  };
  Demand all;
  for (const Demand& demand : stream_demands(work))
    all.insert(all.end(), demand.begin(), demand.end());
  for (int rank = 0; rank < work.ranks; ++rank)
    for_each_barrier_tree(*work.graph, rank, [&](RankSpan tree) {
      if (rank == tree.first) return;
      const RankSpan parent{tree.at((tree.index_of(rank) - 1) / 2)};
      all.insert(all.end(), {{{rank}, parent}, {parent, {rank}}});
    });
  std::ranges::sort(all, {}, ends_of);
  Demand merged;
  for (const Traffic& traffic : all)
    if (!merged.empty() && ends_of(merged.back()) == ends_of(traffic))
      merged.back().bytes += traffic.bytes;
    else
      merged.push_back(traffic);
  return merged;
}

int graph_rounds(const Workload& work) {
  const StepGraph& graph = *work.graph;
  const double rounds = graph.longest_path([&](const GraphOp& op) { return graph.rounds_of(op); });
  return static_cast<int>(std::min(rounds, 1e9)) + graph.barrier_rounds();
}

}  // namespace crosstalk
