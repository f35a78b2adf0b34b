#include "analysis/simulation/prediction.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"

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
    PredictedPhase& phase = prediction.phases[{key.arm, job.name, key.together}];
    PredictedTrial& trial = phase.trials[key.trial];
    phase.work = job.work;
    if (outputs[i].iteration_ends.empty())
      trial.mean_s = outputs[i].total / job.iterations;
    else
      count_iterations(outputs[i].iteration_ends, opens, closes, trial);
    trial.flow_times_s = outputs[i].flow_times;
    if (outputs[i].pauses) trial.pauses = *outputs[i].pauses / job.iterations;
    if (!trial.mean_s)
      phase.unscored_because =
          "none of its iterations overlapped the other jobs'; export more --iterations";
    if (!job.unscored_because.empty()) phase.unscored_because = job.unscored_because;
  }
}

}  // namespace

Prediction read_prediction(const Simulator& simulator, const std::filesystem::path& folder) {
  Prediction prediction{.manifest = read_manifest(folder)};
  if (prediction.manifest.simulator != simulator.name)
    throw InputError("{} was exported for {}, and not for {}", folder.string(),
                     prediction.manifest.simulator, simulator.name);
  for (const CaseKey& key : prediction.manifest.cases)
    add_case(prediction, key, simulator.read(folder / key.folder, key));
  return prediction;
}

}  // namespace crosstalk
