#include "analysis/simulation/prediction.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// As in a window: those that begin once every job has warmed up, and end while all still run.
void count_iterations(const std::vector<double>& ends, double opens, double closes,
                      PredictedTrial& trial) {
  for (const bool may_overlap : {false, true}) {
    double sum = 0;
    for (std::size_t i = 1; i < ends.size(); ++i)
      if (may_overlap ? ends[i] > opens && ends[i - 1] < closes
                      : ends[i - 1] >= opens && ends[i] <= closes) {
        trial.sorted_ns.push_back(std::llround((ends[i] - ends[i - 1]) * 1e9));
        sum += ends[i] - ends[i - 1];
      }
    if (trial.sorted_ns.empty()) continue;
    trial.mean_s = sum / static_cast<double>(trial.sorted_ns.size());
    std::ranges::sort(trial.sorted_ns);
    return;
  }
}

/// Once a job on its links has ended, a job's traffic is no longer that of `together`. It then ran
/// at its pace until then, or as fast as alone, or in between, and its total does not say which.
void estimate_mean(const CaseKey& key, const std::vector<JobOutput>& outputs, std::size_t index,
                   PredictedTrial& trial) {
  constexpr double widest_ratio = 1.5;
  const CaseKey::Job& job = key.jobs[index];
  const double total = outputs[index].total;
  double together = total;
  for (const int other : job.meets) together = std::min(together, outputs[other].total);
  const double iterations_together =
      job.iterations - (total > together ? (total - together) / job.alone_s : 0);
  const double least = total / job.iterations;
  if (!(together <= widest_ratio * least * iterations_together)) return;
  const double most = std::max(together / iterations_together, least);
  trial.mean_s = (least + most) / 2;
  trial.margin_s = (most - least) / 2;
}

PredictedPhase& phase_of(Prediction& prediction, const CaseKey& key, const CaseKey::Job& job) {
  PredictedPhase& phase = prediction.phases[{key.arm, job.name, key.together}];
  phase.work = job.work;
  return phase;
}

void add_case(Prediction& prediction, const CaseKey& key, const std::vector<JobOutput>& outputs) {
  double opens = 0;
  double closes = HUGE_VAL;
  for (const JobOutput& output : outputs)
    if (!output.iteration_ends.empty()) {
      opens = std::max(opens, output.iteration_ends.front());
      closes = std::min(closes, output.iteration_ends.back());
    }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const CaseKey::Job& job = key.jobs[i];
    PredictedPhase& phase = phase_of(prediction, key, job);
    PredictedTrial& trial = phase.trials[key.trial];
    if (outputs[i].iteration_ends.empty())
      estimate_mean(key, outputs, i, trial);
    else
      count_iterations(outputs[i].iteration_ends, opens, closes, trial);
    trial.flow_times_s = outputs[i].flow_times;
    if (outputs[i].pauses) trial.pauses = *outputs[i].pauses / job.iterations;
    if (!trial.mean_s)
      phase.unscored_because =
          outputs[i].iteration_ends.empty()
              ? "in the simulation it far outlasted a job on its links, and only its total is known"
              : "none of its iterations overlapped the other jobs'; export more --iterations";
  }
}

/// Senders that count on a lossless fabric recover badly or never, so the times mean nothing.
bool has_drops(Prediction& prediction, const Simulator& simulator,
               const std::filesystem::path& file) {
  if (simulator.drop_line.empty()) return false;
  const std::string text = read_output(file);
  const auto drops = std::ranges::count_if(split(text, '\n'), [&](std::string_view line) {
    return line.find(simulator.drop_line) != std::string_view::npos;
  });
  if (drops > 0)
    prediction.findings.push_back(
        {codes::simulator_drops,
         Severity::error,
         {Subject::other(file.string())},
         fmt::format("{} tells of {} on a fabric that was exported as lossless.", file.string(),
                     counted(drops, "dropped packet")),
         "Check the simulator's PFC headroom, or export again with a larger --with latency= or "
         "buffer=.",
         {{"drops", static_cast<double>(drops)}}});
  return drops > 0;
}

}  // namespace

Prediction read_prediction(const Simulator& simulator, const std::filesystem::path& folder) {
  Prediction prediction{.manifest = read_manifest(folder)};
  if (prediction.manifest.simulator != simulator.name)
    throw InputError("{} was exported for {}, and not for {}", folder.string(),
                     prediction.manifest.simulator, simulator.name);
  for (const CaseKey& key : prediction.manifest.cases) {
    std::string unscored_because = key.jobs.front().unscored_because;
    if (unscored_because.empty() &&
        has_drops(prediction, simulator, folder / key.folder / "output.txt"))
      unscored_because = "the simulator dropped packets";
    if (unscored_because.empty())
      add_case(prediction, key, simulator.read(folder / key.folder, key));
    else
      for (const CaseKey::Job& job : key.jobs)
        phase_of(prediction, key, job).unscored_because = unscored_because;
  }
  return prediction;
}

}  // namespace crosstalk
