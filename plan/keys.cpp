#include "plan/keys.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "core/text.hpp"

namespace crosstalk {
namespace {

enum class Scope {
  scenario,  ///< above the first job only
  job,       ///< in a job only
  either,    ///< in a job, or above them as the default for all
};

struct Key {
  std::string_view name;
  Scope scope;
  std::string_view says;      ///< keys that say the same thing exclude each other
  std::string_view patterns;  ///< the only ones that read it, with spaces between
};

constexpr Key key_of(std::string_view patterns, std::string_view name) {
  return {name, Scope::job, "", patterns};
}
constexpr Key training_key(std::string_view name) { return key_of("training", name); }

constexpr auto scenario_keys = std::to_array<Key>({
    {"trials", Scope::scenario},
    {"seed", Scope::scenario},
    {"duration", Scope::scenario},
    {"warmup", Scope::scenario},
    {"min_iterations", Scope::scenario},
    {"timeout", Scope::scenario},
    {"max_samples", Scope::scenario},
    {"max_rows", Scope::scenario},
    {"counter_interval", Scope::scenario},
    {"wait", Scope::scenario},
    {"link_rate", Scope::scenario},
    {"step_latency", Scope::scenario},
    {"priority", Scope::scenario},
    {"classes", Scope::scenario},
    {"trace", Scope::scenario},
    {"message_times", Scope::scenario},
    {"routing", Scope::scenario},
    {"transport", Scope::either},
    {"paths", Scope::either},
    {"flows", Scope::either},
    {"qps", Scope::either},
    {"memory", Scope::either},
    {"in_host", Scope::either},
    {"traffic_class", Scope::either},
    {"service_level", Scope::either},
    {"gid_index", Scope::either},
    {"pkey", Scope::either},
    {"mtu", Scope::either},
    {"name", Scope::job},
    {"pattern", Scope::job},
    {"size", Scope::job, "size"},
    {"link_time", Scope::job, "size"},
    {"transfer_time", Scope::job, "size"},
    {"matrix", Scope::job, "size"},
    {"ranks", Scope::job, "ranks"},
    {"hosts", Scope::job, "ranks"},
    {"count", Scope::job, "ranks"},
    {"racks", Scope::job, "ranks"},
    {"max_count", Scope::job},
    {"gpus", Scope::job},
    {"placement", Scope::job},
    {"cross_rails", Scope::job},
    {"compute", Scope::job},
    {"jitter", Scope::job},
    {"background", Scope::job},
    {"reduce", Scope::job},
    training_key("tp"),
    training_key("cp"),
    key_of("training moe", "ep"),
    training_key("pp"),
    training_key("dp"),
    training_key("order"),
    training_key("parameters"),
    training_key("value_bytes"),
    training_key("layers"),
    training_key("hidden"),
    training_key("kv_hidden"),
    training_key("sequence"),
    training_key("microbatches"),
    training_key("top_k"),
    key_of("training replay", "scale"),
    training_key("tp_size"),
    training_key("cp_size"),
    training_key("ep_size"),
    training_key("pp_size"),
    training_key("dp_size"),
    training_key("schedule"),
    training_key("flops"),
    training_key("step_time"),
    training_key("active_parameters"),
    training_key("zero"),
    training_key("buckets"),
    key_of("training replay", "nic_rate"),
    key_of("training moe", "skew"),
    key_of("moe", "expert_time"),
    key_of("kv-transfer", "requests"),
    key_of("kv-transfer", "request_gap"),
    key_of("replay", "workload"),
    key_of("replay", "one_group"),
});

const Key& find_key(std::string_view name, std::string_view origin) {
  return *located(origin, [&] { return &find_named(scenario_keys, "key", name); });
}

const Key& find_job_key(std::string_view name, std::string_view origin) {
  const Key& key = find_key(name, origin);
  if (key.scope == Scope::scenario)
    throw InputError("{}: {} holds for all jobs; put it above the first [[job]], or use --set {}=",
                     origin, key.name, key.name);
  return key;
}

bool excludes(const Key& key, std::string_view other) {
  return key.name == other || (!key.says.empty() && key.says == find_key(other, "").says);
}

void check_job_name(const Setting& name) {
  constexpr std::size_t longest = 100;
  const bool has_control = std::ranges::any_of(
      name.value, [](char letter) { return std::iscntrl(static_cast<unsigned char>(letter)); });
  if (trim(name.value).empty() || name.value.size() > longest || has_control)
    throw InputError("{}: a job's name is 1 to {} printable characters", name.origin, longest);
}

}  // namespace

bool say_the_same(std::string_view key, std::string_view other) {
  return excludes(find_key(key, ""), other);
}

void Settings::override_with(const Setting& setting) {
  const Key& key = find_key(setting.key, setting.origin);
  std::erase_if(by_key_, [&](const auto& entry) { return excludes(key, entry.first); });
  if (key.says == "ranks" && key.name != "count") by_key_.erase("placement");
  if (key.says == "ranks" && !setting.value.ends_with('%')) by_key_.erase("max_count");
  by_key_[std::string(key.name)] = setting;
}

void Settings::add(const Setting& setting) {
  const Key& key = find_key(setting.key, setting.origin);
  for (const auto& [name, earlier] : by_key_)
    if (excludes(key, name))
      throw InputError("{}: {} repeats what {} says at {}; keep one of them", setting.origin,
                       key.name, name, earlier.origin);
  by_key_[std::string(key.name)] = setting;
}

const Setting* Settings::find(const std::string& key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : &found->second;
}

std::optional<int> Settings::whole_number(const std::string& key, int most) const {
  return get(key,
             [&](std::string_view text) { return static_cast<int>(parse_integer(text, 1, most)); });
}

void Settings::refuse_keys_foreign_to(std::string_view pattern) const {
  for (const auto& [name, setting] : by_key_)
    if (const auto readers = words(find_key(name, setting.origin).patterns);
        !readers.empty() && std::ranges::count(readers, pattern) == 0)
      throw InputError(R"({}: only pattern = "{}" reads this key)", place_of(name),
                       fmt::join(readers, R"(" or ")"));
}

std::string Settings::place_of(const std::string& key) const {
  return fmt::format("{}: {}", by_key_.at(key).origin, key);
}

ScenarioSettings::ScenarioSettings(const Draft& draft) {
  constexpr std::size_t most_jobs = 4096;
  if (draft.jobs.size() > most_jobs)
    throw InputError("{}: more than {} jobs", draft.origin, most_jobs);
  for (const Setting& setting : draft.settings) {
    if (find_key(setting.key, setting.origin).scope == Scope::job)
      throw InputError("{}: {} belongs to one job; put it under a [[job]]", setting.origin,
                       setting.key);
    top_.add(setting);
  }
  if (draft.jobs.empty())
    throw InputError("{}: there is no job; add a [[job]] to the scenario, or pass --job",
                     draft.origin);
  for (const JobDraft& job : draft.jobs) add_job(job);
}

void ScenarioSettings::add_job(const JobDraft& draft) {
  JobSettings job{.origin = draft.origin};
  for (const Setting& setting : draft.settings) {
    find_job_key(setting.key, setting.origin);
    job.own.add(setting);
  }
  const auto is_taken = [&] { return names_.contains(job.name); };
  if (const Setting* name = job.own.find("name")) {
    check_job_name(*name);
    job.name = name->value;
    if (is_taken())
      throw InputError("{}: two jobs are named {}; rename one", name->origin, job.name);
  } else {
    const Setting* pattern = job.own.find("pattern");
    const std::string stem = pattern != nullptr ? lower(pattern->value) : "job";
    job.name = stem;
    while (is_taken()) job.name = fmt::format("{}-{}", stem, ++names_.at(stem));
  }
  names_[job.name] = 1;
  jobs_.push_back(std::move(job));
}

std::string ScenarioSettings::canonical_key(const Setting& setting) const {
  const auto dot = setting.key.rfind('.');
  if (dot == std::string::npos) return std::string(find_key(setting.key, setting.origin).name);
  const std::string job = setting.key.substr(0, dot);
  std::vector<std::string> names;
  names.reserve(jobs_.size());
  for (const JobSettings& known : jobs_) names.push_back(known.name);
  if (std::ranges::find(names, job) == names.end())
    located(setting.origin, [&] { refuse_unknown("job", job, names); });
  return fmt::format("{}.{}", job, find_job_key(setting.key.substr(dot + 1), setting.origin).name);
}

void ScenarioSettings::override_with(const Setting& setting) {
  const std::string full_key = canonical_key(setting);
  const auto dot = full_key.rfind('.');
  const bool names_job = dot != std::string::npos;
  const Setting bare{full_key.substr(names_job ? dot + 1 : 0), setting.value, setting.origin};
  if (bare.key == "name")
    throw InputError("{}: a job's name is how other keys find it; change it in the job itself",
                     setting.origin);

  if (names_job || find_key(bare.key, bare.origin).scope == Scope::job) {
    for (JobSettings& job : jobs_)
      if (!names_job || job.name == full_key.substr(0, dot)) job.own.override_with(bare);
    return;
  }
  if (std::ranges::all_of(jobs_, [&](const JobSettings& job) { return job.own.find(bare.key); }))
    throw InputError("{}: every job sets its own {}, so this would change nothing; use {}.{}",
                     setting.origin, bare.key, jobs_.front().name, bare.key);
  top_.override_with(bare);
}

}  // namespace crosstalk
