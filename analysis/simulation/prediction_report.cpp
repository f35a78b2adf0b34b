#include "analysis/render/json.hpp"
#include "analysis/render/text_table.hpp"
#include "analysis/reports/summary_text.hpp"
#include "analysis/simulation/prediction.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

std::optional<double> mean_over_trials(const PredictedPhase& phase) {
  if (!phase.unscored_because.empty()) return std::nullopt;
  std::vector<double> means;
  means.reserve(phase.trials.size());
  for (const auto& trial : phase.trials) means.push_back(trial.second.mean_s.value());
  return mean_of(means);
}

const char* kind_of(const PhaseName& name) { return name.together ? "together" : "alone"; }

}  // namespace

std::string prediction_text(const Prediction& prediction) {
  TextTable table{.headings = {"arm", "job", "phase", "predicted mean"}, .label_columns = 3};
  for (const auto& [name, phase] : prediction.phases) {
    table.rows.push_back({name.arm, name.job, kind_of(name), format_time(mean_over_trials(phase))});
    if (!phase.unscored_because.empty())
      table.footnotes.push_back(fmt::format("{} {} with {} has no time, because {}.", name.job,
                                            kind_of(name), name.arm, phase.unscored_because));
  }
  for (const std::string& limit : prediction.manifest.limits)
    table.footnotes.push_back("The export: " + limit);
  return text_page({fmt::format("Predicted by {}, with no measurement to compare against.",
                                prediction.manifest.simulator)},
                   as_text(table), prediction.findings);
}

std::string prediction_json(const Prediction& prediction) {
  Json arms = Json::array();
  for (const auto& [name, phase] : prediction.phases) {
    if (arms.empty() || arms.back()["name"] != name.arm)
      arms.push_back({{"name", name.arm}, {"jobs", Json::array()}});
    Json& jobs = arms.back()["jobs"];
    if (jobs.empty() || jobs.back()["name"] != name.job)
      jobs.push_back({{"name", name.job}, {"alone", nullptr}, {"together", nullptr}});
    jobs.back()[kind_of(name)] = {
        {"measured_s", nullptr},
        {"predicted_s", or_null(mean_over_trials(phase))},
        {"error", nullptr},
        {"unscored_because",
         phase.unscored_because.empty() ? Json() : Json(phase.unscored_because)}};
  }
  return json_text({{"simulator", prediction.manifest.simulator},
                    {"limits", prediction.manifest.limits},
                    {"arms", std::move(arms)},
                    {"findings", json_of(prediction.findings)}});
}

}  // namespace crosstalk
