#include "plan/arm.hpp"

#include <array>
#include <map>

#include <cmath>
#include "core/text.hpp"
#include "patterns/library.hpp"
#include "patterns/matrix_file.hpp"
#include "plan/critical_path.hpp"
#include "plan/in_host.hpp"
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

Rate link_rate(const Settings& top, ArmContext& context) {
  if (const auto given = top.get("link_rate", parse_rate)) return *given;
  if (context.cluster.link_rate) return *context.cluster.link_rate;
  constexpr Rate assumed{10e9};
  context.note({.code = codes::link_rate_assumed,
                .summary = fmt::format(
                    "The NICs report no link speed, so times were converted to sizes at {}.",
                    format_rate(assumed)),
                .advice = "Set the real speed, as in --set link_rate=400Gbps."});
  return assumed;
}

void load_matrix(Job& job, const Setting& setting, ArmContext& context) {
  // A path in a file is relative to that file; a path in a flag, to the working directory.
  const bool from_flag = setting.origin.starts_with("--");
  const std::string path =
      from_flag ? setting.value : (context.scenario_folder / setting.value).string();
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
  if (const auto time =
          transfer_time ? transfer_time : own.get("link_time", parse_positive_duration)) {
    const double bytes = seconds(*time) * link_rate(top, context).bytes_per_second() /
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

/// The job's ranks host by host, in the order of each host's first, and then by rail.
std::vector<std::vector<int>> by_host(const std::vector<int>& ranks, const ArmContext& context) {
  std::map<int, std::size_t> places;
  std::vector<std::vector<int>> hosts;
  for (const int rank : ranks) {
    const auto [place, is_new] = places.emplace(context.locations[rank].host, hosts.size());
    if (is_new) hosts.emplace_back();
    hosts[place->second].push_back(rank);
  }
  for (std::vector<int>& host : hosts)
    std::ranges::stable_sort(host, {}, [&](int rank) { return context.locations[rank].rail; });
  return hosts;
}

/// `allreduce` is whichever of the two loads every NIC.
const Pattern& pattern_of(const JobSettings& settings, bool has_rails) {
  const auto find = [&](std::string_view name) {
    if (lower(trim(name)) != "allreduce") return &find_pattern(name);
    return &find_pattern(has_rails ? "rail-allreduce" : "ring-allreduce");
  };
  const auto pattern = settings.own.get("pattern", find);
  if (!pattern)
    throw InputError(R"({}: this job has no pattern; add one, such as pattern = "ring-allreduce")",
                     settings.origin);
  return **pattern;
}

void resolve_pattern(Job& job, const JobSettings& settings, const ArmContext& context) {
  const auto hosts = by_host(job.ranks, context);
  const auto odd_host = std::ranges::find_if(
      hosts, [&](const auto& host) { return host.size() != hosts.front().size(); });
  const bool has_rails =
      hosts.size() > 1 && odd_host == hosts.end() &&
      count_distinct(locations_of(hosts.front(), context.locations), &Location::nic) > 1;
  job.pattern = &pattern_of(settings, has_rails);
  if (!job.pattern->needs_equal_hosts) return;
  const auto name_of_host = [&](const std::vector<int>& host) {
    return context.cluster.hosts[context.locations[host.front()].host];
  };
  if (odd_host != hosts.end())
    throw InputError(
        "{}: {} needs the same number of ranks on each host, but job {} has {} on {} and {} on {}; "
        "use whole hosts",
        settings.origin, job.pattern->name, job.name, hosts.front().size(),
        name_of_host(hosts.front()), odd_host->size(), name_of_host(*odd_host));
  job.workload.rails = static_cast<int>(hosts.front().size());
  job.ranks.clear();
  for (const std::vector<int>& host : hosts)
    job.ranks.insert(job.ranks.end(), host.begin(), host.end());
}

void resolve_model(Job& job, const JobSettings& settings, ArmContext& context) {
  for (const char* key : size_keys)
    if (settings.own.find(key) != nullptr)
      throw InputError("{}: a training job takes its sizes from its model; set scale instead",
                       settings.own.place_of(key));
  job.size_origin =
      settings.own.find("scale") != nullptr ? settings.own.place_of("scale") : settings.origin;
  const auto ranks_per_host = static_cast<int>(by_host(job.ranks, context).front().size());
  if (auto note = resolve_training(job.workload, settings, ranks_per_host))
    context.note(std::move(*note));
}

/// Who sends what to whom.
Job resolve_traffic(const JobSettings& settings, std::vector<int> ranks, const Settings& top,
                    ArmContext& context) {
  Job job{.name = settings.name, .ranks = std::move(ranks), .placement = placement_name(settings)};
  job.workload = {.ranks = static_cast<int>(job.ranks.size()), .seed = context.seed.with(job.name)};
  resolve_pattern(job, settings, context);
  if (job.pattern->sizing == Sizing::training_model) {
    resolve_model(job, settings, context);
  } else {
    settings.own.refuse_training_keys();
    resolve_size(job, settings, top, context);
  }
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

  const auto given_rate = top.get("link_rate", parse_rate);
  Arm arm{.name = std::move(name),
          .timing = resolve_timing(top),
          .step_latency = top.get("step_latency", parse_duration),
          .traces = top.get("trace", parse_boolean).value_or(true),
          .link_rate = given_rate ? given_rate : context.cluster.link_rate};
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
