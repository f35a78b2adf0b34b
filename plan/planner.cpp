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

Draft draft_of(const ScenarioRequest& request, Inputs& inputs) {
  Draft draft = read_scenario(request.scenario, inputs);
  for (const std::string& text : request.jobs) draft.jobs.push_back(job_from_flag(text));
  for (const std::string& text : request.compares) draft.axes.push_back(axis_from_flag(text));
  return draft;
}

/// A scenario with its flags applied, from which each arm's settings are made.
class ArmSettings {
 public:
  ArmSettings(const Draft& draft, const std::vector<std::string>& sets) : common_(draft) {
    std::set<std::string> fixed;
    for (const std::string& text : sets) {
      common_.override_with(sets_.emplace_back(setting_from_flag(text, "--set " + text)));
      fixed.insert(common_.canonical_key(sets_.back()));
    }
    choices_ = combinations(open_axes(draft.axes, common_, fixed));
    if (choices_.size() * common_.jobs().size() > most_phases)
      throw InputError("the arms have more than {} jobs in all; use fewer of either", most_phases);
  }

  [[nodiscard]] const Settings& top() const { return common_.top(); }
  [[nodiscard]] std::size_t count() const { return choices_.size(); }

  [[nodiscard]] std::string name(std::size_t arm) const {
    std::vector<std::string> labels;
    labels.reserve(choices_[arm].size());
    for (const Setting& setting : choices_[arm])
      labels.push_back(setting.key + '=' + setting.value);
    return labels.empty() ? "default" : join(labels, ",");
  }

  [[nodiscard]] ScenarioSettings of(std::size_t arm) const {
    ScenarioSettings settings = common_;
    for (const Setting& setting : choices_[arm]) settings.override_with(setting);
    // One job's `--set gpt.size` also wins over a `size` compared for all jobs.
    for (const Setting& setting : sets_)
      if (setting.key.find('.') != std::string::npos) settings.override_with(setting);
    return settings;
  }

 private:
  ScenarioSettings common_;
  std::vector<Setting> sets_;
  std::vector<std::vector<Setting>> choices_;  ///< each arm's compared values
};

}  // namespace

std::vector<TransportTraits> requested_transports(const ScenarioRequest& request,
                                                  const std::vector<TransportTraits>& known) {
  Inputs inputs;
  const ArmSettings arms(draft_of(request, inputs), request.sets);
  std::set<std::string> names;
  for (std::size_t arm = 0; arm < arms.count(); ++arm)
    for (const TransportTraits& transport : transports_of_arm(arms.of(arm), known))
      names.insert(transport.name);
  std::vector<TransportTraits> requested = known;
  std::erase_if(requested, [&](const TransportTraits& each) { return !names.contains(each.name); });
  return requested;
}

Plan make_plan(const ScenarioRequest& request, const Cluster& cluster, Inputs& inputs) {
  const ArmSettings arms(draft_of(request, inputs), request.sets);
  Plan plan;
  const auto integer = [&](const std::string& key, std::int64_t least, std::int64_t most) {
    return arms.top().get(key,
                          [&](std::string_view text) { return parse_integer(text, least, most); });
  };
  plan.trials = static_cast<int>(integer("trials", 1, most_phases).value_or(plan.trials));
  plan.seed = integer("seed", 0, std::numeric_limits<std::int64_t>::max()).value_or(plan.seed);

  ArmContext context{cluster,         inputs,     fs::path(request.scenario).parent_path(),
                     Seed(plan.seed), plan.notes, request.forwards_where_needed};
  for (std::size_t arm = 0; arm < arms.count(); ++arm)
    plan.arms.push_back(resolve_arm(arms.name(arm), arms.of(arm), context));
  if (request.soak) plan.trials = trials_filling(*request.soak, plan);
  plan.phases = order_phases(plan);
  return plan;
}

}  // namespace crosstalk
