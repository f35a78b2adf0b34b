#include "analysis/simulation/validation.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/reports/summary_text.hpp"
#include "analysis/simulation/flow_times.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

std::optional<Scored> ratio_of(const std::optional<PhaseScore>& top,
                               const std::optional<PhaseScore>& bottom, double less = 0) {
  if (!top || !bottom || !top->mean || !bottom->mean) return std::nullopt;
  return Scored{top->mean->measured / bottom->mean->measured - less,
                top->mean->predicted / bottom->mean->predicted - less};
}

std::optional<Scored> means_of(const std::vector<double>& measured,
                               const std::vector<double>& predicted) {
  return measured.empty() || predicted.empty()
             ? std::nullopt
             : std::optional(Scored{mean_of(measured), mean_of(predicted)});
}

class Scorer {
 public:
  Scorer(const RecordReader& record, const Summary& summary, const Prediction& prediction)
      : prediction_(prediction),
        run_id_(std::to_string(record.run_id())),
        flow_times_(read_flow_times(record)) {
    for (const auto& [name, phase] : prediction.phases) {
      const ArmSummary& arm =
          find(summary.arms, "arm", name.arm, [](const ArmSummary& each) { return each.name; });
      const JobSummary& job =
          find(arm.jobs, "job", name.job, [](const JobSummary& each) { return each.row->name; });
      if (!phase.work.empty() && phase.work != job.row->work)
        throw InputError("job {} was exported as {}, and the record has {}", job.row->name,
                         phase.work, job.row->work);
      predicted_[{job.row, name.together}] = &phase;
    }
  }

  [[nodiscard]] std::optional<PhaseScore> score(const ArmSummary& arm, const JobSummary& job,
                                                bool together) const {
    const auto& measured = together ? job.together : job.alone;
    if (!measured) return std::nullopt;
    const auto found = predicted_.find({job.row, together});
    if (found == predicted_.end()) return PhaseScore{"the prediction does not include it"};
    if (!found->second->unscored_because.empty())
      return PhaseScore{found->second->unscored_because};
    if (!measured->figures) return PhaseScore{"the run has no times for it"};
    PhaseScore result = compare(*measured, *found->second);
    const Manifest& manifest = prediction_.manifest;
    result.used_to_fit = !together && manifest.calibration_run_id == run_id_ &&
                         std::ranges::count(manifest.calibration_arms, arm.name) > 0;
    return result;
  }

 private:
  /// A name may be left out where there is only one.
  template <class Item, class NameOf>
  static const Item& find(const std::vector<Item>& items, std::string_view what,
                          const std::string& name, NameOf name_of_item) {
    std::vector<std::string> names;
    for (const Item& item : items)
      if (names.emplace_back(name_of_item(item)) == name || (name.empty() && items.size() == 1))
        return item;
    if (name.empty())
      throw InputError("the record has several of them, so each row must name its {}", what);
    refuse_unknown(what, name, names);
  }

  void score_details(PhaseScore& score, const std::vector<const JobTrial*>& trials,
                     const PredictedPhase& predicted) const {
    std::array<std::vector<double>, 2> flow_times;
    std::array<std::vector<double>, 2> pauses;
    for (const JobTrial* trial : trials) {
      if (const auto times = flow_times_.find({trial->window.phase, trial->window.job});
          times != flow_times_.end())
        flow_times[0].push_back(mean_of(times->second));
      if (const auto frames = trial->counters.find("pause_frames_in");
          frames != trial->counters.end() && frames->second.count && trial->window.iterations > 0)
        pauses[0].push_back(*frames->second.count / static_cast<double>(trial->window.iterations));
    }
    for (const auto& [number, trial] : predicted.trials) {
      if (!trial.flow_times_s.empty()) flow_times[1].push_back(mean_of(trial.flow_times_s));
      if (trial.pauses) pauses[1].push_back(*trial.pauses);
    }
    score.flow_time = means_of(flow_times[0], flow_times[1]);
    score.pauses = means_of(pauses[0], pauses[1]);
  }

  [[nodiscard]] PhaseScore compare(const PhaseSummary& measured,
                                   const PredictedPhase& predicted) const {
    PhaseScore score;
    std::vector<const JobTrial*> trials;
    std::array<std::vector<double>, 2> means;
    // An export of this very run has each trial's own paths, so only its trials are compared.
    for (const auto& [number, trial] : measured.trials)
      if (trial->has_mean() &&
          (prediction_.manifest.run_id != run_id_ || predicted.trials.contains(number))) {
        means[0].push_back(trials.emplace_back(trial)->mean_s);
        if (prediction_.manifest.run_id == run_id_)
          score.trials[number] = {trial->mean_s, predicted.trials.at(number).mean_s.value()};
        if (!trial->sorted_ns.empty()) score.measured.add_trial(trial->sorted_ns);
      }
    double margins_s = 0;
    bool has_times = measured.has_distribution();
    for (const auto& [number, trial] : predicted.trials) {
      means[1].push_back(trial.mean_s.value());
      margins_s += trial.margin_s;
      has_times = has_times && !trial.sorted_ns.empty();
      if (has_times) score.predicted.add_trial(trial.sorted_ns);
    }
    score.mean = means_of(means[0], means[1]);
    if (!score.mean || score.mean->measured <= 0) return {"the run has no times for its trials"};
    score.margin = margins_s / static_cast<double>(means[1].size()) / score.mean->measured;
    if (const auto noise = interval_of_mean(means[0]))
      score.within_noise = noise->contains(score.mean->predicted);
    score_details(score, trials, predicted);
    if (!has_times) return score;
    const auto at = [&](double share) {
      return Scored{seconds(Duration(score.measured.quantile(share))),
                    seconds(Duration(score.predicted.quantile(share)))};
    };
    score.p50 = at(0.5);
    score.p99 = at(0.99);
    score.kolmogorov_smirnov = score.predicted.kolmogorov_smirnov(score.measured);
    score.wasserstein_s = score.predicted.wasserstein_ns(score.measured) * 1e-9;
    return score;
  }

  const Prediction& prediction_;
  std::string run_id_;
  std::map<std::pair<int, int>, std::vector<double>> flow_times_;
  std::map<std::pair<const JobRow*, bool>, const PredictedPhase*> predicted_;
};

/// The phases that `Gate::only` asks for.
class PhaseChoice {
 public:
  PhaseChoice(const Summary& summary, const std::vector<std::string>& only) {
    std::array<std::set<std::string>, 3> known{{{}, {}, {"alone", "together"}}};
    for (const ArmSummary& arm : summary.arms) {
      known[0].insert(arm.name);
      for (const JobSummary& job : arm.jobs) known[1].insert(job.row->name);
    }
    for (const std::string& name : only) {
      const auto* sort =
          std::ranges::find_if(known, [&](const auto& names) { return names.contains(name); });
      if (sort == known.end()) {
        std::vector<std::string> all;
        for (const auto& names : known) all.insert(all.end(), names.begin(), names.end());
        refuse_unknown("arm, job or phase", name, all);
      }
      chosen_.at(sort - known.data()).insert(name);
    }
  }

  [[nodiscard]] bool has(const std::array<std::string, 3>& arm_job_and_kind) const {
    return std::ranges::equal(chosen_, arm_job_and_kind,
                              [](const auto& names, const std::string& name) {
                                return names.empty() || names.contains(name);
                              });
  }

 private:
  std::array<std::set<std::string>, 3> chosen_;
};

Finding not_scored(const std::string& name, const PhaseScore& score, const Gate& gate) {
  return {codes::not_scored,
          gate.max_error ? Severity::error : Severity::warning,
          {Subject::other(name)},
          fmt::format("Some phases are not scored, because {}.", score.unscored_because),
          gate.max_error ? "Name the phases that --max-error is for with --only." : ""};
}

void judge(Validation& result, const Gate& gate) {
  const std::optional<double> max_error = gate.max_error;
  const PhaseChoice choice(result.summary, gate.only);
  std::optional<std::pair<double, std::string>> worst;
  int counted_phases = 0;
  const auto judge_phase = [&](const std::string& name, const PhaseScore& score) {
    if (!score.mean) return result.findings.push_back(not_scored(name, score, gate));
    if (score.used_to_fit)
      return result.findings.push_back(
          {codes::used_to_fit,
           Severity::info,
           {Subject::other(name)},
           "Some phases were used to fit the model, and do not count."});
    const double error = *score.mean->error();
    ++counted_phases;
    if (!worst || std::abs(error) > std::abs(worst->first)) worst = {error, name};
    if (max_error && !(std::abs(error) + score.margin <= *max_error))
      result.findings.push_back(
          {codes::prediction_error,
           Severity::error,
           {Subject::other(name)},
           fmt::format("The predicted mean of {} is {}, against {} measured: off by {}, past the "
                       "limit of {:g}%.",
                       name, format_seconds(score.mean->predicted),
                       format_seconds(score.mean->measured), error_text(score), 100 * *max_error),
           "Check the model's settings, or fit them with `crosstalk export --calibration FILE`.",
           {{"error", error}}});
  };
  for (std::size_t arm = 0; arm < result.arms.size(); ++arm) {
    const std::string& arm_name = result.summary.arms[arm].name;
    const std::string with = result.arms.size() > 1 ? " with " + arm_name : "";
    for (const JobScore& job : result.arms[arm])
      job.for_each_kind([&](std::string_view kind, const PhaseScore& score) {
        if (choice.has({arm_name, job.row->name, std::string(kind)}))
          judge_phase(fmt::format("{} {}{}", job.row->name, kind, with), score);
      });
  }
  const std::string& simulator = result.prediction.manifest.simulator;
  result.answer =
      worst ? fmt::format("Over {}, the mean that {} predicts is furthest off for {}: {}.",
                          counted(counted_phases, "phase"), simulator, worst->second,
                          signed_percent(worst->first))
            : fmt::format("Nothing that {} predicts can be scored.", simulator);
  if (!worst && max_error)
    result.findings.push_back({codes::nothing_scored,
                               Severity::error,
                               {},
                               "No phase could be checked against --max-error."});
  result.findings = merge_findings(result.findings);
}

}  // namespace

std::string error_text(const PhaseScore& score) {
  return signed_percent(*score.mean->error()) +
         (score.margin < 0.0005 ? "" : fmt::format(" ±{:.1f}", 100 * score.margin));
}

Validation validate(const RecordReader& record, const Summary& summary,
                    const Prediction& prediction, const Gate& gate) {
  const Scorer scorer(record, summary, prediction);
  Validation result{.summary = summary, .prediction = prediction, .findings = prediction.findings};
  for (const ArmSummary& arm : summary.arms) {
    std::vector<JobScore>& scores = result.arms.emplace_back();
    for (const JobSummary& job : arm.jobs) {
      JobScore& score = scores.emplace_back(
          JobScore{job.row, scorer.score(arm, job, false), scorer.score(arm, job, true)});
      score.slowdown = ratio_of(score.together, score.alone);
      const auto& baseline = result.arms.front();
      const auto base = std::ranges::find_if(
          baseline, [&](const JobScore& other) { return other.row->name == job.row->name; });
      if (job.gain)
        score.gain = score.together ? ratio_of(base->together, score.together, 1)
                                    : ratio_of(base->alone, score.alone, 1);
    }
  }
  judge(result, gate);
  return result;
}

}  // namespace crosstalk
