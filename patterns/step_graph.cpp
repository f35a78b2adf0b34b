#include "patterns/step_graph.hpp"

#include <bit>
#include <cmath>

#include "core/error.hpp"
#include "core/lists.hpp"

namespace crosstalk {
namespace {

bool fits(const CommStream& stream, const StepGraph& graph) {
  const auto is_stage = [&](int stage) { return stage >= 0 && stage < graph.stages; };
  if (!is_stage(stream.stage) || !is_stage(stream.to_stage) ||
      (stream.kind == CommStream::Kind::send) == (stream.stage == stream.to_stage) ||
      stream.degree < 1 || stream.stride < 1 || !(stream.skew >= 0 && stream.skew <= 4))
    return false;
  const std::int64_t extent = std::int64_t{stream.degree} * stream.stride;
  return graph.ranks % extent == 0 && (graph.stages == 1 || graph.stage_stride % extent == 0 ||
                                       stream.stride % (graph.stage_stride * graph.stages) == 0);
}

bool fits(const GraphOp& op, int index, const StepGraph& graph) {
  constexpr int most_repeats = 1 << 20;
  const auto is_awaitable = [&](int earlier) {
    if (earlier < 0 || earlier >= index) return false;
    const GraphOp& other = graph.ops[earlier];
    return other.stage == op.stage ||
           (other.is_call() && graph.streams[other.stream].to_stage == op.stage);
  };
  return op.stage >= 0 && op.stage < graph.stages && op.stream >= GraphOp::computes &&
         op.stream < std::ssize(graph.streams) &&
         (!op.is_call() || graph.streams[op.stream].stage == op.stage) && op.repeats >= 1 &&
         op.repeats <= most_repeats && op.length >= Duration::zero() &&
         std::ranges::all_of(op.after, is_awaitable);
}

}  // namespace

std::vector<double> StepGraph::ends(const std::function<double(const GraphOp&)>& length) const {
  std::vector<double> times;
  times.reserve(ops.size());
  for (const GraphOp& op : ops) {
    double start = 0;
    for (const int earlier : op.after) start = std::max(start, times[earlier]);
    times.push_back(start + length(op));
  }
  return times;
}

double StepGraph::longest_path(const std::function<double(const GraphOp&)>& length) const {
  return ops.empty() ? 0 : std::ranges::max(ends(length));
}

std::vector<double> StepGraph::shares_of(const std::vector<double>& totals) const {
  const auto bytes_of = [](const GraphOp& op) { return static_cast<double>(op.size) * op.repeats; };
  std::vector<double> bytes(streams.size());
  for (const GraphOp& op : ops)
    if (op.is_call()) bytes[op.stream] += bytes_of(op);
  std::vector<double> shares;
  shares.reserve(ops.size());
  for (const GraphOp& op : ops)
    shares.push_back(
        op.is_call() && op.size > 0 ? totals[op.stream] * bytes_of(op) / bytes[op.stream] : 0);
  return shares;
}

Duration StepGraph::ideal_length() const {
  return Duration(std::llround(
      longest_path([](const GraphOp& op) { return static_cast<double>(op.length.count()); })));
}

Duration StepGraph::compute() const {
  Duration total{0};
  for (const GraphOp& op : ops) total += op.length;
  return total / stages;
}

int StepGraph::rounds_of(const GraphOp& op) const {
  if (!op.is_call()) return 0;
  const CommStream& stream = streams[op.stream];
  return op.repeats * (stream.kind == CommStream::Kind::ring ? stream.degree - 1 : 1);
}

int StepGraph::barrier_rounds() const {
  const auto depth = [](int members) {
    return static_cast<int>(std::bit_width(static_cast<unsigned>(members))) - 1;
  };
  return 2 * (depth(ranks_per_host) + depth(ranks / ranks_per_host));
}

Seed StepGraph::digest() const {
  Seed seed = Seed(ranks_per_host).with(stages).with(stage_stride);
  for (const CommStream& stream : streams)
    seed = seed.with(static_cast<int>(stream.kind))
               .with(stream.degree)
               .with(stream.stride)
               .with(stream.to_stage)
               .with(std::bit_cast<std::uint64_t>(stream.skew));
  for (const GraphOp& op : ops) {
    seed = seed.with(op.stage).with(op.stream).with(op.size).with(op.repeats);
    seed = seed.with(op.length.count());
    for (const int earlier : op.after) seed = seed.with(earlier);
  }
  return seed;
}

void StepGraph::check() const {
  constexpr double most_messages = 1 << 20;
  constexpr double longest_s = 1e6;
  bool is_sound = ranks >= 1 && ranks <= most_ranks && ranks_per_host >= 1 && stages >= 1 &&
                  stage_stride >= 1 && ranks % ranks_per_host == 0 &&
                  ranks % (std::int64_t{stages} * stage_stride) == 0 &&
                  std::ranges::all_of(streams, [&](const auto& each) { return fits(each, *this); });
  for (int op = 0; op < std::ssize(ops) && is_sound; ++op) is_sound = fits(ops[op], op, *this);
  if (!is_sound) throw InputError("its groups of ranks do not fit its {} ranks", ranks);

  std::vector<double> messages(stages);
  std::vector<double> bytes(stages);
  double compute_s = 0;
  for (const GraphOp& op : ops) {
    compute_s += seconds(op.length);
    if (!op.is_call()) continue;
    messages[op.stage] += static_cast<double>(op.repeats) * streams[op.stream].degree;
    bytes[op.stage] += static_cast<double>(op.repeats) * static_cast<double>(op.size);
  }
  if (std::ranges::max(messages) > most_messages ||
      std::ranges::max(bytes) > 8 * static_cast<double>(largest_size) || compute_s > longest_s)
    throw InputError(
        "in one step, a rank would send more than {} or a million messages, or compute for days; "
        "use fewer microbatches, buckets or traced steps, or a smaller scale",
        format_size(8 * largest_size));
}

}  // namespace crosstalk
