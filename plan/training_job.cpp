#include "plan/training_job.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "patterns/steps/training_step.hpp"
#include "topology/fabric_parameters.hpp"

namespace crosstalk {
namespace {

using Kind = Dimension::Kind;

/// In the default order, innermost first.
enum GridAxis : std::size_t { tp, cp, ep, pp, dp };
using Grid = std::array<Dimension, 5>;
constexpr Grid empty_grid{{{"tp", Kind::ring},
                           {"cp", Kind::ring},
                           {"ep", Kind::all_to_all},
                           {"pp", Kind::chain},
                           {"dp", Kind::ring}}};

/// "175B", "1.8T" or 175e9.
double parse_parameters(std::string_view text) {
  text = trim(text);
  const auto prefix = std::string_view("mbt").find(lower(text.substr(text.size() - !text.empty())));
  const bool has_prefix = !text.empty() && prefix != std::string_view::npos;
  const auto number = to_real(trim(has_prefix ? text.substr(0, text.size() - 1) : text));
  const double count =
      number.value_or(0) * (has_prefix ? std::pow(1e3, static_cast<double>(prefix) + 2) : 1);
  if (count < 1) throw InputError(R"('{}' is not a count such as "175B" or "400T")", text);
  return count;
}

Grid read_degrees(const JobSettings& job) {
  Grid grid = empty_grid;
  std::int64_t ranks = 1;
  for (Dimension& dimension : grid) {
    dimension.degree = job.own.whole_number(std::string(dimension.name)).value_or(1);
    ranks *= dimension.degree;
    if (ranks > most_ranks)
      throw InputError("{}: the degrees multiply to more than {} ranks",
                       job.own.place_of(std::string(dimension.name)), most_ranks);
  }
  return grid;
}

int ranks_of(const Grid& grid) {
  int ranks = 1;
  for (const Dimension& dimension : grid) ranks *= dimension.degree;
  return ranks;
}

std::string describe(const Grid& grid) {
  std::vector<std::string> parts;
  for (const Dimension& dimension : grid)
    if (dimension.degree > 1)
      parts.push_back(fmt::format("{}={}", dimension.name, dimension.degree));
  return parts.empty() ? "no parallelism" : join(parts, " × ");
}

/// Keeps tensor parallelism inside a host, and at least two replicas where there is room.
Grid shrink(Grid grid, int ranks, int ranks_per_host) {
  grid[tp].degree = std::gcd(grid[tp].degree, std::gcd(ranks, ranks_per_host));
  ranks /= grid[tp].degree;
  for (const GridAxis axis : {cp, ep, pp}) {
    int& degree = grid.at(axis).degree;
    for (degree = std::clamp(ranks / 2, 1, degree); ranks % degree != 0;) --degree;
    ranks /= degree;
  }
  grid[dp].degree = ranks;
  return grid;
}

/// One GPU's messages in the full job. docs/scenarios.md gives the formulas.
class Model {
 public:
  struct Messages {
    double size;
    double repeats;
  };

  Model(const JobSettings& job, const Grid& full) : job_(job), full_(full) {}

  [[nodiscard]] Messages along(GridAxis axis) const {
    const auto given = job_.own.get(std::string(full_.at(axis).name) + "_size", parse_size);
    if (given) return {static_cast<double>(*given), axis == tp || axis == dp ? 2.0 : 1.0};
    const double value = job_.own.get("value_bytes", parse_positive).value_or(2);
    if (axis == dp) return {parameters() * value / degree(tp) / degree(pp) / degree(ep), 2};
    const double microbatches = job_.own.whole_number("microbatches").value_or(1);
    const double tokens = needed("sequence", axis);
    const double hidden = needed("hidden", axis);
    const double activations = tokens / degree(cp) * hidden * value;
    if (axis == pp) return {activations / degree(tp), microbatches};
    const auto times = [&](double a_layer) {
      return std::ceil(a_layer * needed("layers", axis) / degree(pp)) * microbatches;
    };
    if (axis == tp) return {activations, times(8)};
    if (axis == ep) return {activations / degree(tp) * needed("top_k", axis), times(4)};
    const double kv_hidden = job_.own.whole_number("kv_hidden").value_or(static_cast<int>(hidden));
    return {2 * tokens * kv_hidden * value / degree(tp), times(2)};
  }

  /// Of one microbatch on one stage, by the usual six operations for each parameter and token.
  [[nodiscard]] std::optional<double> microbatch_s() const {
    const auto flops = job_.own.get("flops", parse_parameters);
    if (!flops) return std::nullopt;
    const auto tokens = job_.own.whole_number("sequence");
    auto active = job_.own.get("active_parameters", parse_parameters);
    if (!active) active = job_.own.get("parameters", parse_parameters);
    if (!tokens || !active)
      throw InputError("{}: it needs the model's parameters and sequence",
                       job_.own.place_of("flops"));
    return 6 * *active * *tokens / (degree(tp) * degree(cp) * degree(pp)) / *flops;
  }

 private:
  [[nodiscard]] double degree(GridAxis axis) const { return full_.at(axis).degree; }

  [[noreturn]] void refuse_without(std::string_view key, GridAxis axis) const {
    throw InputError("{}: job {} needs the model's {} for its {} traffic; add it, or {}_size",
                     job_.origin, job_.name, key, full_.at(axis).name, full_.at(axis).name);
  }
  [[nodiscard]] double needed(std::string_view key, GridAxis axis) const {
    const auto number = job_.own.whole_number(std::string(key));
    if (!number) refuse_without(key, axis);
    return *number;
  }
  [[nodiscard]] double parameters() const {
    const auto count = job_.own.get("parameters", parse_parameters);
    if (!count) refuse_without("parameters", dp);
    return *count;
  }

  const JobSettings& job_;
  const Grid& full_;
};

void set_messages(Dimension& dimension, Model::Messages messages, double scale,
                  const JobSettings& job) {
  constexpr double most_messages = 1 << 20;
  const double size = std::max(std::round(messages.size * scale), 1.0);
  const int peers = dimension.kind == Kind::chain ? 2 : dimension.degree;
  if (size * messages.repeats > static_cast<double>(largest_size) ||
      (messages.repeats > 2 && messages.repeats * peers > most_messages))
    throw InputError(
        "{}: job {} would send more than {}, or a million messages, from each rank along {}; use "
        "fewer microbatches or a smaller scale",
        job.origin, job.name, format_size(largest_size), dimension.name);
  dimension.size = static_cast<Bytes>(size);
  dimension.repeats = static_cast<int>(messages.repeats);
}

std::vector<Dimension> in_order(const Grid& grid, std::string text) {
  std::ranges::replace(text, '-', ',');
  std::vector<Dimension> ordered;
  const auto is_listed = [&](const Dimension& dimension) {
    return std::ranges::count(ordered, dimension.name, &Dimension::name) != 0;
  };
  for (const auto name : split(text, ',')) {
    const Dimension& dimension = find_named(grid, "dimension", name);
    if (is_listed(dimension)) throw InputError("{} is listed twice", dimension.name);
    ordered.push_back(dimension);
  }
  for (const Dimension& dimension : grid)
    if (dimension.degree > 1 && !is_listed(dimension))
      throw InputError("{} is missing; list every dimension above 1, innermost first",
                       dimension.name);
  return ordered;
}

/// Its dimensions in their order, with their messages.
std::vector<Dimension> sized(Grid grid, const Model& model, double scale, const JobSettings& job) {
  for (const GridAxis axis : {tp, cp, ep, pp, dp})
    if (grid.at(axis).degree > 1) set_messages(grid.at(axis), model.along(axis), scale, job);
  return job.own.get("order", [&](const std::string& text) { return in_order(grid, text); })
      .value_or(std::vector(grid.begin(), grid.end()));
}

struct NamedSchedule {
  std::string_view name;
  PipelineSchedule schedule;
};
constexpr auto pipeline_schedules = std::to_array<NamedSchedule>(
    {{"1f1b", PipelineSchedule::one_forward_one_backward}, {"gpipe", PipelineSchedule::gpipe}});

/// The graphs of a job that has a `schedule`.
class ScheduledJob {
 public:
  ScheduledJob(const GraphTerms& terms, const Model& model)
      : terms_(terms),
        model_(model),
        computed_s_(model.microbatch_s()),
        step_time_(terms.job.own.get("step_time", parse_duration)) {
    const Settings& own = terms.job.own;
    if (step_time_ ? step_time_ == Duration::zero() : !computed_s_)
      throw InputError(
          R"({}: it needs the compute; add a GPU's achieved flops = "400T", or step_time = "5s")",
          own.place_of("schedule"));
    step_.schedule = *own.get("schedule", [](std::string_view text) {
      return find_named(pipeline_schedules, "schedule", text).schedule;
    });
    step_.microbatches = own.whole_number("microbatches", 1 << 12).value_or(1);
    step_.zero = static_cast<int>(
        own.get("zero", [](std::string_view text) { return parse_integer(text, 0, 3); })
            .value_or(0));
    step_.buckets = own.whole_number("buckets", 1 << 12).value_or(step_.buckets);
    step_.skew = own.get("skew", parse_skew).value_or(0);
  }

  /// Whether its step is given a length that belongs to other GPUs or other NICs than the launch's.
  [[nodiscard]] bool is_retimed() const {
    return step_time_ && (computed_s_ || terms_.job.own.find("nic_rate") != nullptr);
  }

  [[nodiscard]] std::shared_ptr<const StepGraph> real(const Grid& grid) const {
    return graph(grid, terms_.real_ranks_per_host(ranks_of(grid)), 1, computed_s_.has_value());
  }
  [[nodiscard]] std::shared_ptr<const StepGraph> launched(const Grid& grid, double scale) const {
    return graph(grid, terms_.even_ranks_per_host(ranks_of(grid)), scale, !step_time_);
  }

 private:
  [[nodiscard]] std::shared_ptr<const StepGraph> graph(const Grid& grid, int ranks_per_host,
                                                       double scale, bool is_computed) const {
    constexpr double longest_s = 1e5;
    TrainingStep step = step_;
    step.dimensions = sized(grid, model_, scale, terms_.job);
    step.ranks_per_host = ranks_per_host;
    const double microbatch_s =
        is_computed ? *computed_s_
                    : seconds(*step_time_) / (step.microbatches + grid[pp].degree - 1);
    return terms_.graph_from([&] {
      if (microbatch_s > longest_s)
        throw InputError("a microbatch would compute for days; check flops");
      if (std::int64_t{step.microbatches} * grid[pp].degree > 1 << 17)
        throw InputError("it has too many stages and microbatches");
      step.microbatch = scaled(std::chrono::seconds(1), microbatch_s);
      return training_graph(step);
    });
  }

  const GraphTerms& terms_;
  const Model& model_;
  std::optional<double> computed_s_;
  std::optional<Duration> step_time_;
  TrainingStep step_;
};

void refuse_keys_of_a_schedule(const Settings& own) {
  for (const char* key :
       {"flops", "step_time", "active_parameters", "zero", "buckets", "nic_rate", "skew"})
    if (own.find(key) != nullptr)
      throw InputError(R"({}: only a job with a schedule reads this; add schedule = "1f1b")",
                       own.place_of(key));
}

}  // namespace

std::optional<int> full_rank_count(const JobSettings& job) {
  if (job.own.find("dp") == nullptr) return std::nullopt;
  return ranks_of(read_degrees(job));
}

void resolve_training(Workload& work, const GraphTerms& terms) {
  const JobSettings& job = terms.job;
  Grid full = read_degrees(job);
  if (job.own.find("dp") == nullptr) full[dp].degree = std::max(work.ranks / ranks_of(full), 1);
  const double share = std::min(static_cast<double>(work.ranks) / ranks_of(full), 1.0);
  bool is_automatic = false;
  auto scale = job.own.get("scale", [&](std::string_view text) {
    is_automatic = lower(trim(text)) == "auto";
    return is_automatic ? share : parse_positive(text);
  });
  if (work.ranks != ranks_of(full) && (share == 1 || !scale))
    throw InputError("{}: job {} has {}, but {} makes {}; change its count or its degrees{}",
                     job.origin, job.name, counted(work.ranks, "rank"), describe(full),
                     ranks_of(full), share < 1 ? R"(, or shrink it with scale = "auto")" : "");

  const Grid grid = share < 1 ? shrink(full, work.ranks, terms.ranks_per_host) : full;
  const Model model(job, full);
  bool keeps_nic_share = false;
  if (job.own.find("schedule") == nullptr) {
    refuse_keys_of_a_schedule(job.own);
  } else {
    const ScheduledJob scheduled(terms, model);
    if (is_automatic && (share < 1 || scheduled.is_retimed()))
      if (const auto same =
              scale_for_same_nic_share(*scheduled.real(full), *scheduled.launched(grid, 1), terms))
        std::tie(scale, keeps_nic_share) = std::pair(same, true);
    work.graph = scheduled.launched(grid, scale.value_or(1));
  }
  work.dimensions = sized(grid, model, scale.value_or(1), job);
  const auto replicas = std::ranges::find(work.dimensions, grid[dp].name, &Dimension::name);
  work.size =
      (grid[dp].degree > 1 ? *replicas : std::ranges::max(work.dimensions, {}, &Dimension::size))
          .size;
  if (share == 1 && !keeps_nic_share) return;
  terms.context.note(
      {.code = codes::training_shrunk,
       .subjects = {Subject::of_job(job.name)},
       .summary =
           fmt::format("{} has {} of its {} ranks, so it runs as {} with messages "
                       "{} times their real size{}.",
                       job.name, work.ranks, ranks_of(full), describe(grid), format_number(*scale),
                       keeps_nic_share ? ", which keeps its NICs as busy" : ""),
       .advice = "Set scale for other sizes; scale = 1 keeps the real ones."});
}

Dimension dimension_named(std::string_view name) {
  return find_named(empty_grid, "dimension", name);
}

}  // namespace crosstalk
