#include "plan/planner.hpp"

#include <limits>
#include <set>

#include "core/text.hpp"
#include "plan/arm.hpp"
#include "plan/scenario_file.hpp"
#include "plan/shipped.hpp"

namespace crosstalk {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_arms = 4096;
constexpr std::size_t most_phases = 1'000'000;

Draft read_scenario(const std::string& name, Inputs& inputs) {
  if (name.empty()) return {.origin = "the command line"};
  std::error_code ignored;
  const bool is_file = name.find_first_of("./") != std::string::npos ||
                       (fs::exists(name, ignored) && !fs::is_directory(name, ignored));
  if (!inputs.has(name) && !is_file)
    inputs.keep(name, std::string(find_named(shipped_scenarios(), "scenario", name).text));
  return parse_scenario(inputs.read(name), name);
}

Setting setting_from_flag(std::string_view text, const std::string& origin) {
  Assignment assignment = located(origin, [&] { return parse_assignment(text); });
  // Values are often pasted from a scenario, quotes and all.
  const std::string& value = assignment.value;
  const bool quoted = value.size() > 1 && value.front() == '"' && value.back() == '"';
  return {std::move(assignment.key), quoted ? value.substr(1, value.size() - 2) : value, origin};
}

JobDraft job_from_flag(const std::string& text) {
  JobDraft job{.origin = "--job " + text};
  for (const auto part : split_assignments(text)) {
    const bool is_pattern = job.settings.empty() && part.find('=') == std::string_view::npos;
    job.settings.push_back(is_pattern ? Setting{"pattern", std::string(part), job.origin}
                                      : setting_from_flag(part, job.origin));
  }
  return job;
}

ComparedKey axis_from_flag(const std::string& text) {
  const Setting all = setting_from_flag(text, "--compare " + text);
  const char separator = all.value.find(';') != std::string::npos ? ';' : ',';
  ComparedKey axis;
  for (const auto value : split(all.value, separator))
    axis.push_back({all.key, std::string(value), all.origin});
  return axis;
}

/// Spells each axis's key the standard way, and drops those that a `--set` has fixed.
std::vector<ComparedKey> open_axes(std::vector<ComparedKey> axes, const ScenarioSettings& scenario,
                                   const std::set<std::string>& fixed) {
  std::set<std::string> keys;
  for (ComparedKey& axis : axes) {
    const std::string key = scenario.canonical_key(axis.front());
    const std::string& origin = axis.front().origin;
    if (key == "trials" || key == "seed")
      throw InputError(
          "{}: {} cannot be compared, since arms are paired trial by trial; set it "
          "once",
          origin, key);
    if (!keys.insert(key).second) throw InputError("{}: {} is compared twice", origin, key);
    std::set<std::string> values;
    for (Setting& setting : axis) {
      setting.key = key;
      if (!values.insert(setting.value).second)
        throw InputError("{}: {} lists '{}' twice", origin, key, setting.value);
    }
  }
  std::erase_if(axes, [&](const ComparedKey& axis) {
    const std::string& key = axis.front().key;
    const auto own = key.rfind('.') + 1;  // 0 where it is not one job's
    return std::ranges::any_of(fixed, [&](const std::string& other) {
      const auto theirs = other.rfind('.') + 1;
      return (theirs == 0 || other.substr(0, theirs) == key.substr(0, own)) &&
             say_the_same(key.substr(own), other.substr(theirs));
    });
  });
  return axes;
}

/// Every choice of one value from each axis, the last axis changing fastest.
std::vector<std::vector<Setting>> combinations(const std::vector<ComparedKey>& axes) {
  std::vector<std::vector<Setting>> all(1);
  for (const ComparedKey& axis : axes) {
    if (all.size() * axis.size() > most_arms)
      throw InputError("{}: the comparison has more than {} arms; compare fewer values",
                       axis.front().origin, most_arms);
    std::vector<std::vector<Setting>> longer;
    for (const auto& earlier : all)
      for (const Setting& value : axis) longer.emplace_back(earlier).push_back(value);
    all = std::move(longer);
  }
  return all;
}

std::vector<Phase> phases_of_a_trial(const Plan& plan) {
  std::vector<Phase> phases;
  for (int arm = 0; arm < std::ssize(plan.arms); ++arm) {
    const std::vector<Job>& jobs = plan.arms[arm].jobs;
    for (int job = 0; job < std::ssize(jobs); ++job)
      if (!jobs[job].background) phases.push_back({.arm = arm, .alone = job});
    if (jobs.size() > 1 || jobs.front().background) phases.push_back({.arm = arm});
  }
  return phases;
}

int trials_filling(Duration soak, const Plan& plan) {
  Duration each{0};
  for (const Phase& phase : phases_of_a_trial(plan))
    each += plan.arms[phase.arm].timing.warmup + plan.arms[phase.arm].timing.duration;
  return static_cast<int>(
      std::clamp<std::int64_t>((soak + each - Duration(1)) / each, 1, most_phases + 1));
}

/// Trial after trial, each in its own random order, so that a run cut short is still balanced.
std::vector<Phase> order_phases(const Plan& plan) {
  std::vector<Phase> one_trial = phases_of_a_trial(plan);
  if (one_trial.size() * plan.trials > most_phases)
    throw InputError("the run has more than {} phases; use fewer trials or arms", most_phases);
  std::vector<Phase> phases;
  for (int trial = 0; trial < plan.trials; ++trial) {
    shuffle(one_trial, plan.trial_seed(trial).with("order"));
    for (const Phase& phase : one_trial) phases.push_back({phase.arm, trial, phase.alone});
  }
  return phases;
}

}  // namespace

bool mentions_mpi(const ScenarioRequest& request) {
  std::vector<std::string> texts = request.jobs;
  texts.insert(texts.end(), request.compares.begin(), request.compares.end());
  texts.insert(texts.end(), request.sets.begin(), request.sets.end());
  try {
    Inputs inputs;
    Draft draft = read_scenario(request.scenario, inputs);
    for (const JobDraft& job : draft.jobs) draft.axes.push_back(job.settings);
    draft.axes.push_back(draft.settings);
    for (const ComparedKey& settings : draft.axes)
      for (const Setting& setting : settings) texts.push_back(setting.value);
  } catch (const InputError&) {
    return true;  // planning will say what is wrong
  }
  std::string text = lower(join(texts, " "));
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  return std::ranges::count(words(text), "mpi") > 0;
}

Plan make_plan(const ScenarioRequest& request, const Cluster& cluster, Inputs& inputs) {
  Draft draft = read_scenario(request.scenario, inputs);
  for (const std::string& text : request.jobs) draft.jobs.push_back(job_from_flag(text));
  for (const std::string& text : request.compares) draft.axes.push_back(axis_from_flag(text));

  ScenarioSettings scenario(draft);
  std::vector<Setting> sets;
  std::set<std::string> fixed;
  for (const std::string& text : request.sets) {
    scenario.override_with(sets.emplace_back(setting_from_flag(text, "--set " + text)));
    fixed.insert(scenario.canonical_key(sets.back()));
  }

  Plan plan;
  const auto integer = [&](const std::string& key, std::int64_t least, std::int64_t most) {
    return scenario.top().get(
        key, [&](std::string_view text) { return parse_integer(text, least, most); });
  };
  plan.trials = static_cast<int>(integer("trials", 1, most_phases).value_or(plan.trials));
  plan.seed = integer("seed", 0, std::numeric_limits<std::int64_t>::max()).value_or(plan.seed);

  ArmContext context{cluster, inputs, fs::path(request.scenario).parent_path(), Seed(plan.seed),
                     plan.notes};
  const auto choices = combinations(open_axes(draft.axes, scenario, fixed));
  if (choices.size() * scenario.jobs().size() > most_phases)
    throw InputError("the arms have more than {} jobs in all; use fewer of either", most_phases);
  for (const auto& choice : choices) {
    ScenarioSettings settings = scenario;
    std::vector<std::string> labels;
    for (const Setting& setting : choice) {
      settings.override_with(setting);
      labels.push_back(setting.key + '=' + setting.value);
    }
    // One job's `--set gpt.size` also wins over a `size` compared for all jobs.
    for (const Setting& setting : sets)
      if (setting.key.find('.') != std::string::npos) settings.override_with(setting);
    plan.arms.push_back(
        resolve_arm(labels.empty() ? "default" : join(labels, ","), settings, context));
  }
  if (request.soak) plan.trials = trials_filling(*request.soak, plan);
  plan.phases = order_phases(plan);
  return plan;
}

}  // namespace crosstalk
