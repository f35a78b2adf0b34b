#include <bit>
#include <numeric>

#include "patterns/call_sizes.hpp"
#include "patterns/graph_traffic.hpp"
#include "patterns/ring.hpp"

namespace crosstalk {
namespace {

/// Where a stream's messages land at its receivers: a slot for each member of the group.
struct Landing {
  CallSizes sizes;
  Bytes largest_call = 0;
  Bytes slot = 0;
  Bytes offset = 0;
};

class GraphScheduler {
 public:
  GraphScheduler(const Workload& work, int rank)
      : graph_(*work.graph), rank_(rank), stage_(graph_.stage_of(rank)), ends_(graph_.ops.size()) {
    for (const CommStream& stream : graph_.streams) landings_.push_back({{stream, work.seed}});
    for (const GraphOp& op : graph_.ops)
      if (op.is_call())
        landings_[op.stream].largest_call = std::max(landings_[op.stream].largest_call, op.size);
    lay_out();
  }

  Schedule build() && {
    // Every rank counts the rounds of every op, so that both ends of a message agree.
    for (int index = 0; index < std::ssize(graph_.ops); ++index) {
      const GraphOp& op = graph_.ops[index];
      const std::uint32_t next_round = schedule_.round + 1 + graph_.rounds_of(op);
      if (op.stage == stage_ || (op.is_call() && graph_.streams[op.stream].to_stage == stage_))
        add_op(index);
      schedule_.round = next_round;
    }
    add_barrier();
    for (std::size_t stream = 0; stream < landings_.size(); ++stream)
      if (graph_.streams[stream].to_stage == stage_)
        expect(graph_.streams[stream], landings_[stream]);
    return std::move(schedule_);
  }

 private:
  using Kind = CommStream::Kind;

  static int slots_of(const CommStream& stream) {
    return stream.kind == Kind::chain ? 1 : stream.degree;
  }

  /// All but rings send from the start of the buffer, which nothing overwrites.
  void lay_out() {
    Bytes source = 0;
    for (std::size_t i = 0; i < landings_.size(); ++i) {
      landings_[i].slot = landings_[i].sizes.largest(landings_[i].largest_call);
      if (graph_.streams[i].kind != Kind::ring)
        source = std::max(source, landings_[i].slot * slots_of(graph_.streams[i]));
    }
    std::vector<Bytes> used(graph_.stages, source);
    for (std::size_t i = 0; i < landings_.size(); ++i) {
      landings_[i].offset = used[graph_.streams[i].to_stage];
      used[graph_.streams[i].to_stage] += landings_[i].slot * slots_of(graph_.streams[i]);
    }
    schedule_.buffer_size = used[stage_];
  }

  [[nodiscard]] RankSpan group_of(const CommStream& stream) const {
    return {rank_ - rank_ / stream.stride % stream.degree * stream.stride, stream.degree,
            stream.stride};
  }
  [[nodiscard]] int peer_in(int stage) const {
    return rank_ + (stage - stage_) * graph_.stage_stride;
  }

  [[nodiscard]] Steps added_since(std::size_t first) const {
    Steps steps(schedule_.steps.size() - first);
    std::iota(steps.begin(), steps.end(), first);
    return steps;
  }

  void add_op(int index) {
    const GraphOp& op = graph_.ops[index];
    Steps after;
    for (const int earlier : op.after)
      if (ends_[earlier]) after.push_back(*ends_[earlier]);
    const StepId start = schedule_.join(std::move(after));
    if (op.is_call()) {
      ++schedule_.round;
      add_messages(op, start);
      schedule_.round = schedule_.steps.back().round;
      ends_[index] = schedule_.join(added_since(start));
    } else {
      ends_[index] = schedule_.compute(op.length, {start});
    }
    if (!graph_.leads_stage(rank_)) return;
    // A send has ended, on the timeline, when it has arrived.
    if (op.stage == stage_) schedule_.steps[start].mark = mark_of(index, false);
    if (!op.is_call() || graph_.streams[op.stream].to_stage == stage_)
      schedule_.steps.back().mark = mark_of(index, true);
  }

  void add_messages(const GraphOp& op, StepId start) {
    const CommStream& stream = graph_.streams[op.stream];
    const Landing& landing = landings_[op.stream];
    const RankSpan group = group_of(stream);
    if (stream.kind == Kind::ring) {
      const Bytes shard = landing.sizes.of(op.size, 0);
      RingBuilder ring(schedule_, group, rank_, {landing.offset, landing.slot * group.count},
                       slices_of(shard));
      ring.narrow(shard, start);
      for (int pass = 0; pass < op.repeats; ++pass) ring.allgather();
      return;
    }
    for (int repeat = 0; repeat < op.repeats; ++repeat, ++schedule_.round) {
      const std::size_t first = schedule_.steps.size();
      if (stream.kind == Kind::dispatch || stream.kind == Kind::combine)
        add_exchange(op, start);
      else
        add_hop(op, start);
      start = schedule_.join(added_since(first));
    }
  }

  /// Whom this rank hears from on a chain or a send, if anyone.
  [[nodiscard]] std::optional<int> sender_on(const CommStream& stream) const {
    if (stream.kind == Kind::send)
      return stream.to_stage == stage_ ? std::optional(peer_in(stream.stage)) : std::nullopt;
    return rank_ != group_of(stream).first ? std::optional(rank_ - stream.stride) : std::nullopt;
  }

  void add_hop(const GraphOp& op, StepId start) {
    const CommStream& stream = graph_.streams[op.stream];
    const Bytes lands_at = landings_[op.stream].offset;
    if (const auto sender = sender_on(stream))
      schedule_.receive(*sender, {lands_at, op.size}, {start});
    const bool sends = stream.kind == Kind::send;
    const int next = sends ? peer_in(stream.to_stage) : rank_ + stream.stride;
    if (next != (sends ? rank_ : group_of(stream).end()))
      schedule_.send(next, {0, op.size}, lands_at, {start});
  }

  [[nodiscard]] static Bytes exchanged(const CommStream& stream, const Landing& landing, Bytes size,
                                       int from, int to) {
    return landing.sizes.of(size, stream.kind == Kind::dispatch ? to : from);
  }

  void add_exchange(const GraphOp& op, StepId start) {
    const CommStream& stream = graph_.streams[op.stream];
    const Landing& landing = landings_[op.stream];
    const RankSpan group = group_of(stream);
    const int place = group.index_of(rank_);
    for (int distance = 1; distance < group.count; ++distance) {
      const int from = (place + group.count - distance) % group.count;
      const int to = (place + distance) % group.count;
      schedule_.receive(
          group.at(from),
          {landing.offset + from * landing.slot, exchanged(stream, landing, op.size, from, place)},
          {start});
      schedule_.send(group.at(to),
                     {to * landing.slot, exchanged(stream, landing, op.size, place, to)},
                     landing.offset + place * landing.slot, {start});
    }
  }

  void expect(const CommStream& stream, const Landing& landing) {
    if (stream.kind == Kind::chain || stream.kind == Kind::send) {
      if (const auto sender = sender_on(stream))
        schedule_.outcomes.push_back({{landing.offset, landing.slot}, *sender, 0});
      return;
    }
    const RankSpan group = group_of(stream);
    const int place = group.index_of(rank_);
    for (int from = 0; from < group.count; ++from) {
      const Range in{landing.offset + from * landing.slot,
                     exchanged(stream, landing, landing.largest_call, from, place)};
      if (from != place)
        schedule_.outcomes.push_back(
            {in, group.at(from), stream.kind == Kind::ring ? in.offset : place * landing.slot});
    }
  }

  /// It keeps groups that never meet in one iteration, and no rank ends before its bytes arrive.
  void add_barrier() {
    Steps all;
    for (const auto& end : ends_)
      if (end) all.push_back(*end);
    StepId last = schedule_.join(std::move(all));
    constexpr std::uint32_t rounds_in_tree = 32;
    const std::uint32_t middle = schedule_.round + 3 * rounds_in_tree;
    std::vector<RankSpan> trees;
    for_each_barrier_tree(graph_, rank_, [&](RankSpan tree) { trees.push_back(tree); });
    // The signals between a member and its parent are this many rounds from the middle.
    const auto distance = [&](std::size_t tree, int member) {
      return (tree == 0 ? rounds_in_tree : 0) + std::bit_width(static_cast<unsigned>(member + 1));
    };
    const auto meet = [&](std::size_t tree, int member, bool is_up) {
      const RankSpan span = trees[tree];
      if (member == 0 || member >= span.count) return;
      const bool is_own = span.at(member) == rank_;
      const int peer = span.at(is_own ? (member - 1) / 2 : member);
      const auto away = static_cast<std::uint32_t>(distance(tree, member));
      schedule_.round = is_up ? middle - away : middle + away;
      if (is_own == is_up)
        schedule_.signal(peer, {last});
      else
        last = schedule_.join({last, schedule_.await_signal(peer)});
    };
    for (std::size_t tree = 0; tree < trees.size(); ++tree) {
      const int own = trees[tree].index_of(rank_);
      for (const int member : {2 * own + 1, 2 * own + 2, own}) meet(tree, member, true);
    }
    for (std::size_t tree = trees.size(); tree-- > 0;) {
      const int own = trees[tree].index_of(rank_);
      for (const int member : {own, 2 * own + 1, 2 * own + 2}) meet(tree, member, false);
    }
  }

  const StepGraph& graph_;
  int rank_;
  int stage_;
  std::vector<Landing> landings_;
  std::vector<std::optional<StepId>> ends_;  ///< of the ops that this rank has a part in
  Schedule schedule_;
};

}  // namespace

Schedule graph_schedule(const Workload& work, int rank) {
  return GraphScheduler(work, rank).build();
}

}  // namespace crosstalk
