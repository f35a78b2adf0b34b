#include "plan/arm.hpp"

#include <array>
#include <cmath>

#include "core/text.hpp"
#include "patterns/library.hpp"
#include "patterns/matrix_file.hpp"
#include "plan/critical_path.hpp"
#include "plan/graph_jobs.hpp"
#include "plan/in_host.hpp"
#include "plan/job_pattern.hpp"
#include "plan/priority.hpp"
#include "plan/ranks.hpp"
#include "plan/resolve_transport.hpp"
#include "plan/routing.hpp"
#include "plan/training_job.hpp"

namespace crosstalk {
namespace {

constexpr std::array size_keys{"size", "link_time", "transfer_time", "matrix"};

Duration parse_positive_duration(std::string_view text) {
  const Duration duration = parse_duration(text);
  if (duration <= Duration::zero()) throw InputError("it must be longer than zero");
  return duration;
}

struct NamedWaiting {
  std::string_view name;
  Waiting waiting;
};
constexpr auto wait_modes = std::to_array<NamedWaiting>(
    {{"auto", Waiting::automatic}, {"poll", Waiting::poll}, {"sleep", Waiting::sleep}});

Waiting parse_waiting(std::string_view text) {
  return find_named(wait_modes, "wait mode", text).waiting;
}

Duration parse_counter_interval(std::string_view text) {
  const Duration interval = parse_duration(text);
  if (interval < std::chrono::milliseconds(1)) throw InputError("it must be at least 1ms");
  return interval;
}

std::optional<Rate> known_link_rate(const Settings& top, const Cluster& cluster) {
  const auto given = top.get("link_rate", parse_rate);
  return given ? given : cluster.link_rate;
}

Timing resolve_timing(const Settings& top) {
  Timing timing;
  const auto read = [&](const std::string& key, auto& field, auto parse) {
    field = top.get(key, parse).value_or(field);
  };
  read("duration", timing.duration, parse_positive_duration);
  read("warmup", timing.warmup, parse_duration);
  read("timeout", timing.timeout, parse_positive_duration);
  read("counter_interval", timing.counter_interval, parse_counter_interval);
  read("wait", timing.waiting, parse_waiting);
  read("max_samples", timing.max_samples,
       [](std::string_view text) { return parse_integer(text, 1024, 1 << 25); });
  read("max_rows", timing.max_rows,
       [](std::string_view text) { return parse_integer(text, 1, std::int64_t{1} << 40); });
  read("min_iterations", timing.min_iterations,
       [&](std::string_view text) { return parse_integer(text, 1, timing.max_samples / 2); });
  read("message_times", timing.message_times, parse_boolean);
  timing.timeout_was_given = top.find("timeout") != nullptr;
  return timing;
}

void load_matrix(Job& job, const Setting& setting, ArmContext& context) {
  const std::string path = context.path_in(setting);
  const std::string* text = located(job.size_origin, [&] { return &context.inputs.read(path); });
  job.workload.matrix = std::make_shared<Matrix>(parse_matrix(*text, path, job.workload.ranks));
  for (const Message& message : *job.workload.matrix) job.workload.size += message.bytes;
}

void align_size(Job& job, ArmContext& context) {
  const Bytes aligned = aligned_library_size(*job.pattern, job.workload);
  if (aligned == job.workload.size) return;
  context.note(
      {.code = codes::size_rounded,
       .subjects = {Subject::of_job(job.name)},
       .summary = fmt::format("Job {} moves {} bytes in place of {}, so that its shards "
                              "are multiples of {} bytes, as in nccl-tests.",
                              job.name, aligned, job.workload.size, job.pattern->shard_alignment)});
  job.workload.size = aligned;
}

/// How many times its size a job's critical path carries, with its ranks as far apart as its
/// pattern allows. So the size is the same under every placement, and the arms can be compared.
double sizes_on_critical_path(Job job) {
  job.workload.size = mebibyte * job.workload.ranks;
  std::vector<Location> apart;
  for (int position = 0; position < job.workload.ranks; ++position) {
    job.ranks[position] = position;
    apart.push_back({.host = position / job.workload.rails, .nic = position});
  }
  // All on one host, it has no such path.
  const double bytes = critical_path_bytes(job, apart);
  return bytes > 0 ? bytes / static_cast<double>(job.workload.size) : 1;
}

void resolve_size(Job& job, const JobSettings& settings, const Settings& top, ArmContext& context) {
  const Settings& own = settings.own;
  for (const char* key : size_keys)
    if (own.find(key) != nullptr) job.size_origin = own.place_of(key);
  const Setting* matrix = own.find("matrix");
  if (job.pattern->sizing == Sizing::matrix) {
    if (matrix == nullptr)
      throw InputError(R"({}: job {} takes its sizes from a file; set matrix = "FILE.csv" )"
                       "and no size",
                       settings.origin, job.name);
    return load_matrix(job, *matrix, context);
  }
  if (matrix != nullptr)
    throw InputError(R"({}: only pattern = "matrix" reads a matrix)", job.size_origin);
  if (job.size_origin.empty())
    throw InputError(R"({}: job {} has no size; add one, such as size = "4MiB")", settings.origin,
                     job.name);

  job.workload.size = own.get("size", parse_size).value_or(0);
  const auto transfer_time = own.get("transfer_time", parse_positive_duration);
  if (transfer_time && job.pattern->needs_graph())
    throw InputError("{}: the length of {} also depends on its compute; use size or link_time",
                     job.size_origin, job.pattern->name);
  if (const auto time =
          transfer_time ? transfer_time : own.get("link_time", parse_positive_duration)) {
    const double bytes = seconds(*time) * context.link_rate(top).bytes_per_second() /
                         (transfer_time ? sizes_on_critical_path(job) : 1);
    if (bytes > static_cast<double>(largest_size))
      throw InputError("{}: that is more than the largest size, {}", job.size_origin,
                       format_size(largest_size));
    const Bytes unit = library_word * job.workload.ranks;  // whole words in equal shards
    job.workload.size = std::max(static_cast<Bytes>(std::llround(bytes)) / unit, Bytes{1}) * unit;
  }
  align_size(job, context);
  located(job.size_origin, [&] {
    if (job.workload.size == 0) throw InputError("it must be at least 1 byte");
    if (job.pattern->is_opaque()) check_library_size(*job.pattern, job.workload);
  });
}

void resolve_work(Job& job, const Settings& own) {
  const auto parse_jitter = [&](std::string_view text) {
    const Duration jitter = trim(text).ends_with('%') ? scaled(job.compute, parse_percentage(text))
                                                      : parse_duration(text);
    if (jitter > job.compute)
      throw InputError("it is more than the compute time, {}; lower jitter or raise compute",
                       format_seconds(seconds(job.compute)));
    return jitter;
  };
  const auto parse_reduce = [&](std::string_view text) {
    const bool reduce = parse_boolean(text);
    if (reduce && !job.pattern->reduces)
      throw InputError("{} has nothing to reduce; remove this key", job.pattern->name);
    if (!reduce && job.reduce)
      throw InputError("{} always reduces; remove this key", job.pattern->name);
    return reduce;
  };
  job.compute = own.get("compute", parse_duration).value_or(Duration{0});
  job.jitter = own.get("jitter", parse_jitter).value_or(Duration{0});
  job.gpus = own.get("gpus", [](std::string_view text) { return parse_integer(text, 1, 1 << 30); })
                 .value_or(job.workload.ranks);
  job.background = own.get("background", parse_boolean).value_or(false);
  job.reduce = job.pattern->is_opaque() && job.pattern->reduces;
  job.reduce = own.get("reduce", parse_reduce).value_or(job.reduce);
}

/// For a job whose sizes come from its model or its trace.
void refuse_sizes(Job& job, const JobSettings& settings) {
  for (const char* key : size_keys)
    if (settings.own.find(key) != nullptr)
      throw InputError("{}: a {} job takes its sizes from its {}; set scale instead",
                       settings.own.place_of(key), job.pattern->name,
                       job.pattern->sizing == Sizing::trace ? "workload" : "model");
  job.size_origin =
      settings.own.find("scale") != nullptr ? settings.own.place_of("scale") : settings.origin;
}

/// Who sends what to whom.
Job resolve_traffic(const JobSettings& settings, std::vector<int> ranks, const Settings& top,
                    ArmContext& context) {
  Job job{.name = settings.name, .ranks = std::move(ranks), .placement = placement_name(settings)};
  job.workload = {.ranks = static_cast<int>(job.ranks.size()), .seed = context.seed.with(job.name)};
  resolve_pattern(job, settings, context);
  settings.own.refuse_keys_foreign_to(job.pattern->name);
  const Sizing sizing = job.pattern->sizing;
  if (sizing == Sizing::training_model || sizing == Sizing::trace)
    refuse_sizes(job, settings);
  else
    resolve_size(job, settings, top, context);
  const GraphTerms terms{settings, top, context,
                         static_cast<int>(by_host(job.ranks, context).front().size())};
  if (sizing == Sizing::training_model) resolve_training(job.workload, terms);
  if (sizing == Sizing::expert_layer) resolve_moe(job.workload, terms);
  if (sizing == Sizing::kv_cache) resolve_kv_transfer(job.workload, terms);
  if (sizing == Sizing::trace) resolve_replay(job.workload, terms);
  return job;
}

Job resolve_job(const JobSettings& settings, std::vector<int> ranks,
                const ScenarioSettings& scenario, ArmContext& context) {
  Job job = resolve_traffic(settings, std::move(ranks), scenario.top(), context);
  job.transport = resolve_transport(scenario, settings, *job.pattern, context.cluster);
  resolve_routing(job, settings, scenario.top(), context);
  resolve_work(job, settings.own);
  resolve_in_host(job, scenario.deciding(settings, "in_host"), context.cluster);
  if (!requested_transport(scenario, settings, *job.pattern, context.cluster.transports))
    context.note(
        {.code = codes::transport_chosen,
         .subjects = {Subject::other(job.transport.traits.name)},
         .summary = fmt::format("The transport is {}, because {}.", job.transport.traits.name,
                                context.cluster.automatic_transport_reason)});
  return job;
}

}  // namespace

void ArmContext::note(Finding finding) {
  if (std::ranges::find(notes, finding.summary, &Finding::summary) == notes.end())
    notes.push_back(std::move(finding));
}

Rate ArmContext::link_rate(const Settings& top) {
  if (const auto known = known_link_rate(top, cluster)) return *known;
  constexpr Rate assumed{10e9};
  note({.code = codes::link_rate_assumed,
        .summary =
            fmt::format("The NICs report no link speed, so times were converted to sizes at {}.",
                        format_rate(assumed)),
        .advice = "Set the real speed, as in --set link_rate=400Gbps."});
  return assumed;
}

std::string_view name_of(Waiting waiting) {
  return wait_modes.at(static_cast<std::size_t>(waiting)).name;
}

std::vector<TransportTraits> transports_of_arm(const ScenarioSettings& scenario,
                                               const std::vector<TransportTraits>& known) {
  std::vector<TransportTraits> requested;
  // Rails only choose between two patterns that ask the same of a transport.
  for (const JobSettings& job : scenario.jobs())
    if (auto transport = requested_transport(scenario, job, pattern_of(job, false), known))
      requested.push_back(std::move(*transport));
  return requested;
}

Arm resolve_arm(std::string name, const ScenarioSettings& scenario, ArmContext& context) {
  const Settings& top = scenario.top();
  Arm arm{.name = std::move(name),
          .timing = resolve_timing(top),
          .step_latency = top.get("step_latency", parse_duration),
          .traces = top.get("trace", parse_boolean).value_or(true),
          .link_rate = known_link_rate(top, context.cluster)};
  const auto draft = [&](const JobSettings& job, std::vector<int> ranks) {
    return resolve_traffic(job, std::move(ranks), top, context);
  };
  auto ranks =
      assign_ranks(scenario.jobs(), context.cluster, context.locations, context.seed, draft);
  for (std::size_t i = 0; i < ranks.size(); ++i)
    arm.jobs.push_back(resolve_job(scenario.jobs()[i], std::move(ranks[i]), scenario, context));
  resolve_priority(arm, scenario, context);
  return arm;
}

}  // namespace crosstalk
