#include "patterns/steps/graph_builder.hpp"

#include <numeric>
#include <utility>

#include "core/error.hpp"
#include "patterns/schedule.hpp"

namespace crosstalk {

int GraphBuilder::add(GraphOp op) {
  constexpr int most_ops = 1 << 18;
  const auto index = static_cast<int>(graph_.ops.size());
  if (index == most_ops)
    throw InputError(
        "one step would have over {} calls and stretches of compute; use fewer microbatches, "
        "buckets, requests or traced steps",
        most_ops);
  if (const auto [last, is_first] = last_.try_emplace({op.stage, op.stream}, index); !is_first)
    op.after.push_back(std::exchange(last->second, index));
  graph_.ops.push_back(std::move(op));
  return index;
}

int GraphBuilder::add_call(const CommStream& stream, GraphOp op) {
  const auto [entry, is_new] = streams_.try_emplace(stream, graph_.streams.size());
  if (is_new) graph_.streams.push_back(stream);
  op.stage = stream.stage;
  op.stream = entry->second;
  return add(std::move(op));
}

int GraphBuilder::compute(int stage, std::string label, Duration length, Ops after) {
  return add(
      {.label = std::move(label), .stage = stage, .length = length, .after = std::move(after)});
}

int GraphBuilder::send(const std::string& name, int stage, int to_stage, std::string label,
                       Bytes size, Ops after) {
  return add_call(
      {.name = name, .kind = CommStream::Kind::send, .stage = stage, .to_stage = to_stage},
      {.label = std::move(label), .size = size, .after = std::move(after)});
}

GraphBuilder::Ops GraphBuilder::call(CommStream stream, const std::string& label, Bytes size,
                                     int repeats, const Ops& after) {
  using Kind = CommStream::Kind;
  if (stream.degree < 2) return {};
  stream.to_stage = stream.stage;
  GraphOp op{.label = label, .size = size, .repeats = repeats, .after = after};
  const int local = graph_.ranks_per_host / stream.stride;
  if ((stream.kind != Kind::ring && stream.kind != Kind::chain) || local < 2 ||
      graph_.ranks_per_host % stream.stride != 0 || stream.degree <= local ||
      stream.degree % local != 0)
    return {add_call(stream, op)};
  CommStream inside = stream;
  inside.name += " in host";
  inside.degree = local;
  const int in_host = add_call(inside, op);
  stream.degree /= local;
  stream.stride *= local;
  op.size = Range{0, size}.part(0, local).size;
  return {in_host, add_call(stream, op)};
}

StepGraph GraphBuilder::finish() && {
  const auto length = [](const GraphOp& op) { return static_cast<double>(op.length.count()); };
  const std::vector<double> ends = graph_.ends(length);
  Ops order(ends.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int op) { return ends[op] - length(graph_.ops[op]); });
  Ops places(order.size());
  std::vector<GraphOp> sorted;
  for (const int old : order) {
    places[old] = static_cast<int>(sorted.size());
    Ops& after = sorted.emplace_back(std::move(graph_.ops[old])).after;
    for (int& earlier : after) earlier = places[earlier];
    std::ranges::sort(after);
    after.erase(std::unique(after.begin(), after.end()), after.end());
  }
  graph_.ops = std::move(sorted);
  graph_.check();
  return std::move(graph_);
}

}  // namespace crosstalk
