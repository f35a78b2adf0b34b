#include "analysis/simulation/export.hpp"

#include <unistd.h>

#include <algorithm>

#include "analysis/render/text_table.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

namespace fs = std::filesystem;

void write_file(const fs::path& path, std::string_view contents) {
  if (!write_system_file(path, contents))
    throw InputError("cannot write {}: {}", path.string(), errno_text());
}

/// Folders are numbered, so that no name of the user's reaches a path or the shell.
CaseKey key_of(const SimCase& sim, const Arm& arm) {
  const Phase& phase = sim.phase;
  CaseKey key{fmt::format("arm{}-trial{}-{}", phase.arm, phase.trial,
                          phase.alone ? fmt::format("alone{}", *phase.alone) : "together"),
              arm.name, phase.trial, !phase.alone};
  for (const SimJob& each : sim.jobs)
    key.jobs.push_back({each.job->name, each.job->work(), each.first_rank, each.job->workload.ranks,
                        each.iterations});
  return key;
}

void note_common_limits(const SimCase& sim, std::set<std::string>& limits) {
  for (const SimJob& each : sim.jobs) {
    const TransportOptions& options = each.job->transport;
    if (options.flows > 1) limits.emplace("A pair's flows are merged into one.");
    if (each.job->skips_in_host())
      limits.emplace("Messages inside a host are empty, as in_host = skip has them.");
    if (each.job->reduce) limits.emplace("Reductions take no time.");
    if (options.traffic_class != sim.jobs.front().job->transport.traffic_class)
      limits.emplace("All jobs are in one traffic class.");
  }
}

Manifest write_cases(const Experiment& experiment, const ExportRequest& request,
                     const fs::path& draft) {
  const Model model = model_of(experiment, request.calibration, request.supplied);
  Conditions conditions = experiment.conditions;
  conditions.in_host_rates.assign(
      experiment.plan.job_row(static_cast<int>(experiment.plan.arms.size()), 0),
      model.in_host_rate);
  const Forecast expected = forecast(experiment.plan, experiment.cluster, conditions);
  Manifest manifest{.simulator = std::string(request.simulator->name),
                    .run_id = experiment.run_id ? std::to_string(*experiment.run_id) : "",
                    .settings = model.origins};
  if (request.calibration)
    std::tie(manifest.calibration_run_id, manifest.calibration_arms) =
        std::pair(std::to_string(request.calibration->run_id), request.calibration->arms);
  for (const Phase& phase : experiment.plan.phases)
    if (phase.trial == 0)
      require_exportable(experiment.plan.arms[phase.arm], phase, expected.arms[phase.arm],
                         request.iterations);
  std::string commands;
  for (const Phase& phase : experiment.plan.phases) {
    if (phase.trial >= request.trials.value_or(INT32_MAX)) continue;
    const SimCase sim = make_case(experiment, phase, expected.arms[phase.arm], request.iterations);
    CaseKey& key = manifest.cases.emplace_back(key_of(sim, experiment.plan.arms[phase.arm]));
    fs::create_directory(draft / key.folder);
    const auto write = [&](const std::string& name, std::string_view contents) {
      write_file(draft / key.folder / name, contents);
    };
    commands += fmt::format("(cd {} && {})\n", key.folder,
                            request.simulator->write({sim, *experiment.cluster.fabric, model, key,
                                                      write, manifest.limits}));
    note_common_limits(sim, manifest.limits);
  }
  if (manifest.cases.empty()) throw InputError("the record has no finished phase to export");
  write_file(draft / "run.sh",
             "#!/usr/bin/env bash\n# Runs each phase. README.txt has the settings.\nset -euo "
             "pipefail\ncd \"$(dirname \"$0\")\"\n" +
                 commands);
  fs::permissions(draft / "run.sh",
                  fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::add);
  write_file(draft / "README.txt", export_text(manifest));
  write_file(draft / manifest_name, manifest_json(manifest, true));
  return manifest;
}

}  // namespace

Manifest export_experiment(const Experiment& experiment, const ExportRequest& request) {
  const fs::path folder =
      request.folder.has_filename() ? request.folder : request.folder.parent_path();
  std::error_code error;
  if (fs::exists(folder, error) &&
      !(fs::is_directory(folder, error) && fs::is_empty(folder, error)))
    throw InputError("{} exists; choose a new or empty folder", folder.string());
  const fs::path draft = fmt::format("{}.{}.draft", folder.string(), ::getpid());
  if (!fs::create_directory(draft, error))
    throw InputError("cannot make {}: {}", folder.string(), error.message());
  try {
    Manifest manifest = write_cases(experiment, request, draft);
    fs::rename(draft, folder);
    return manifest;
  } catch (...) {
    fs::remove_all(draft, error);
    throw;
  }
}

std::string export_text(const Manifest& manifest) {
  TextTable table{.headings = {"setting", "value", "origin"}, .label_columns = 3};
  for (const Model::Origin& each : manifest.settings)
    table.rows.push_back({each.name, each.value, each.origin});
  std::string text =
      fmt::format("{} for {}; run.sh runs them.\n{}\nWhat the format could not express:\n",
                  counted(std::ssize(manifest.cases), "phase"), manifest.simulator, as_text(table));
  for (const std::string& limit : manifest.limits) text += "- " + limit + '\n';
  return text;
}

}  // namespace crosstalk
