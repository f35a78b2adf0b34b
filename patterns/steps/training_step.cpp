#include "patterns/steps/training_step.hpp"

#include <array>
#include <cmath>
#include <deque>

#include "patterns/steps/graph_builder.hpp"

namespace crosstalk {
namespace {

struct PipelinePass {
  int microbatch = 0;
  bool is_backward = false;
};

std::deque<PipelinePass> passes_of(const TrainingStep& step, int stage, int stages) {
  const int count = step.microbatches;
  const int ahead = step.schedule == PipelineSchedule::gpipe ? count : stages - stage;
  std::deque<PipelinePass> passes;
  for (int forward = 0, backward = 0; backward < count;)
    passes.push_back(forward < std::min(count, backward + ahead) ? PipelinePass{forward++, false}
                                                                 : PipelinePass{backward++, true});
  return passes;
}

class TrainingGrapher {
 public:
  explicit TrainingGrapher(const TrainingStep& step)
      : step_(step), builder_(shape()), stages_(axis("pp").dimension.degree) {}

  StepGraph build() && {
    const auto count = static_cast<int>(stages_.size());
    for (int stage = 0; stage < count; ++stage)
      stages_[stage].passes = passes_of(step_, stage, count);
    // Each stage goes as far as its inputs let it, until all are done.
    for (bool moved = true; moved;) {
      moved = false;
      for (int stage = 0; stage < count; ++stage)
        while (add_next_pass(stage)) moved = true;
    }
    return std::move(builder_).finish();
  }

 private:
  using Ops = GraphBuilder::Ops;
  using Kind = CommStream::Kind;

  struct Axis {
    Dimension dimension;
    int stride = 1;
  };
  struct Stage {
    std::deque<PipelinePass> passes;
    std::array<std::deque<int>, 2> inputs;  ///< the sends to its forward and backward passes
    Ops done;                               ///< what its next compute waits for
    std::optional<Ops> gathered;            ///< the parameters that FSDP has fetched ahead
  };

  [[nodiscard]] Axis axis(std::string_view name) const {
    int stride = 1;
    for (const Dimension& dimension : step_.dimensions) {
      if (dimension.name == name) return {dimension, stride};
      stride *= dimension.degree;
    }
    return {.stride = stride};
  }

  [[nodiscard]] StepGraph shape() const {
    const int ranks = axis("").stride;
    const Axis pp = axis("pp");
    return {.ranks = ranks,
            .ranks_per_host = step_.ranks_per_host,
            .stages = pp.dimension.degree,
            .stage_stride = pp.stride};
  }

  /// One of `calls` equal parts of a dimension's traffic in the step.
  Ops part_of(std::string_view name, Kind kind, int stage, const std::string& label, double calls,
              const Ops& after) {
    const auto [dimension, stride] = axis(name);
    const double repeats = std::max(std::round(dimension.repeats / calls), 1.0);
    const double size = static_cast<double>(dimension.size) * dimension.repeats / calls / repeats;
    return builder_.call({.name = std::string(name),
                          .kind = kind,
                          .degree = dimension.degree,
                          .stride = stride,
                          .stage = stage,
                          .skew = kind == Kind::ring ? 0 : step_.skew},
                         label, static_cast<Bytes>(std::ceil(size)), static_cast<int>(repeats),
                         after);
  }

  /// `passes` round the replicas, over one bucket.
  Ops bucket(int stage, const std::string& label, int passes, const Ops& after) {
    const auto [dimension, stride] = axis("dp");
    return builder_.call(
        {.name = "dp", .degree = dimension.degree, .stride = stride, .stage = stage}, label,
        Range{0, dimension.size}.part(0, step_.buckets).size, passes, after);
  }

  [[nodiscard]] bool reduces(PipelinePass pass) const {
    return pass.is_backward && (step_.zero >= 2 || pass.microbatch + 1 == step_.microbatches);
  }
  [[nodiscard]] bool gathers(PipelinePass pass) const {
    return step_.zero == 3 || (step_.zero > 0 && !pass.is_backward && pass.microbatch == 0);
  }

  bool add_next_pass(int stage) {
    Stage& own = stages_[stage];
    if (own.passes.empty()) return false;
    const PipelinePass pass = own.passes.front();
    const int direction = pass.is_backward ? -1 : 1;
    const auto is_stage = [&](int other) { return other >= 0 && other < std::ssize(stages_); };
    Ops input;
    if (is_stage(stage - direction)) {
      std::deque<int>& waiting = own.inputs.at(pass.is_backward ? 1 : 0);
      if (waiting.empty()) return false;
      input = {waiting.front()};
      waiting.pop_front();
    }
    own.passes.pop_front();
    const bool has_replicas = axis("dp").dimension.degree > 1;
    const int parts = has_replicas && (reduces(pass) || gathers(pass)) ? step_.buckets : 1;
    for (int part = 0; part < parts; ++part) add_part(stage, pass, part, parts, input);
    if (!is_stage(stage + direction)) return true;
    const Dimension pp = axis("pp").dimension;
    stages_[stage + direction]
        .inputs.at(pass.is_backward ? 1 : 0)
        .push_back(builder_.send(
            "pp", stage, stage + direction, pass.is_backward ? "gradients" : "activations",
            Range{0, pp.size * pp.repeats}.part(0, step_.microbatches).size, own.done));
    return true;
  }

  /// What a part of a pass needs of its parameters. FSDP fetches one bucket ahead of the compute.
  Ops gather_for(int stage, PipelinePass pass, bool is_last_part, const Ops& ready) {
    if (!gathers(pass)) return {};
    Stage& own = stages_[stage];
    Ops now = own.gathered ? *own.gathered : bucket(stage, "all-gather", 1, {});
    own.gathered.reset();
    if (step_.zero == 3 && !(is_last_part && own.passes.empty()))
      own.gathered = bucket(stage, "all-gather", 1, ready);
    return now;
  }

  void add_part(int stage, PipelinePass pass, int part, int parts, const Ops& input) {
    Ops ready = both(stages_[stage].done, input);
    ready = both(ready, gather_for(stage, pass, part + 1 == parts, ready));
    const double calls = 2.0 * step_.microbatches * parts;
    const Ops context = part_of("cp", Kind::ring, stage, "attention", calls, ready);
    Ops done{builder_.compute(stage, pass.is_backward ? "backward" : "forward",
                              step_.microbatch * (pass.is_backward ? 2 : 1) / (3 * parts), ready)};
    // Ring attention overlaps the compute. The other calls inside a layer hold it up.
    done = both(done, part_of("tp", Kind::ring, stage, "all-reduce", calls, done));
    done = both(done, part_of("ep", Kind::dispatch, stage, "dispatch", 2 * calls, done));
    done = both(done, part_of("ep", Kind::combine, stage, "combine", 2 * calls, done));
    stages_[stage].done = both(done, context);
    if (reduces(pass))
      bucket(stage, step_.zero == 0 ? "all-reduce" : "reduce-scatter", step_.zero == 0 ? 2 : 1,
             stages_[stage].done);
  }

  const TrainingStep& step_;
  GraphBuilder builder_;
  std::vector<Stage> stages_;
};

}  // namespace

StepGraph training_graph(const TrainingStep& step) { return TrainingGrapher(step).build(); }

}  // namespace crosstalk
