#include "analysis/simulation/export.hpp"

#include <unistd.h>

#include <algorithm>

#include "analysis/render/text_table.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

namespace fs = std::filesystem;

/// Folders are numbered, so that no name of the user's reaches a path or the shell.
CaseKey key_of(const SimCase& sim, const Experiment& experiment) {
  const Phase& phase = sim.phase;
  CaseKey key{fmt::format("arm{}-trial{}-{}", phase.arm, phase.trial,
                          phase.alone ? fmt::format("alone{}", *phase.alone) : "together"),
              experiment.plan.arms[phase.arm].name, phase.trial, !phase.alone};
  for (const SimJob& each : sim.jobs)
    key.jobs.push_back({.name = each.job->name,
                        .work = experiment.imported_work.empty()
                                    ? each.job->work()
                                    : experiment.imported_work[phase.arm],
                        .first_rank = each.first_rank,
                        .ranks = each.job->workload.ranks,
                        .iterations = each.iterations,
                        .offset_s = each.offset_s,
                        .alone_s = each.expected->alone_s,
                        .meets = {each.meets.begin(), each.meets.end()}});
  return key;
}

/// In one iteration, from the rank that has the fewest of three.
double least_messages_of(const Job& job) {
  std::ptrdiff_t least = PTRDIFF_MAX;
  for (const int position : {0, job.workload.ranks / 2, job.workload.ranks - 1})
    least = std::min(least,
                     std::ranges::count_if(job.timed_schedule(position).steps, &Step::is_message));
  return job.pattern->sizing == Sizing::matrix || job.pattern->sizing == Sizing::kv_cache
             ? 0
             : static_cast<double>(least) * job.workload.ranks / 2;
}

/// Refuses an export that is plainly too large, before any of it is made.
void require_room(const CaseMaker& maker, const std::vector<int>& phases,
                  const Simulator& simulator, const fs::path& draft) {
  std::map<const Job*, double> per_iteration;
  double bytes = 0;
  for (const int phase : phases) {
    double messages = 0;
    for (const SimJob& each : maker.jobs_of(phase)) {
      if (simulator.bytes_per_message == 0) continue;
      if (!per_iteration.contains(each.job)) per_iteration[each.job] = least_messages_of(*each.job);
      messages += per_iteration[each.job] * each.iterations;
      require_few_messages(messages, *each.job);
    }
    bytes += messages * simulator.bytes_per_message;
  }
  if (const Bytes free = fs::space(draft).available; bytes > static_cast<double>(free))
    throw InputError(
        "the export would take about {}, and {} is free; use fewer --trials or --iterations",
        format_size(static_cast<Bytes>(bytes)), format_size(free));
}

/// What one job lacks changes what the others meet, so none of a phase's jobs is scored.
void note_dropped(const CaseExport& out) {
  std::vector<std::string> lacks;
  for (const Feature feature : out.dropped) {
    lacks.emplace_back(describe(feature));
    out.limits.insert(fmt::format("Phases are not scored where it had to drop {}.", lacks.back()));
  }
  if (lacks.empty()) return;
  for (CaseKey::Job& job : out.key.jobs)
    job.unscored_because = "the export had to drop " + join(lacks, "; and ");
}

std::string write_case(CaseExport out) {
  fs::create_directory(out.folder);
  for (const Feature feature : needs_of(out.sim, out.fabric, out.model)) out.need(feature);
  const std::string command = out.simulator.write(out);
  note_dropped(out);
  if (out.sim.has_drawn_paths && out.simulator.holds.contains(Feature::chosen_paths))
    out.limits.emplace(
        "Some paths were not measured, and are picked at random from each trial's seed.");
  if (std::ranges::any_of(out.sim.jobs,
                          [](const SimJob& each) { return each.job->skips_in_host(); }))
    out.limits.emplace("Messages inside a host are empty, as in_host = skip has them.");
  return fmt::format("(cd {} && {})\n", out.key.folder, command);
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
  if (!experiment.imported_work.empty())
    manifest.limits.emplace(
        "A log does not tell its library's algorithm, so each collective runs alone as Crosstalk's "
        "own pattern. Ranks with no host name take the fabric's first NICs.");
  std::vector<int> phases;
  for (int phase = 0; phase < std::ssize(experiment.plan.phases); ++phase)
    if (experiment.plan.phases[phase].trial < request.trials.value_or(INT32_MAX))
      phases.push_back(phase);
  if (phases.empty()) throw InputError("the record has no finished phase to export");
  CaseMaker maker(experiment, expected, request.iterations);
  require_room(maker, phases, *request.simulator, draft);
  std::string script =
      "#!/usr/bin/env bash\n# Runs each phase. README.txt has the settings.\nset -euo "
      "pipefail\ncd \"$(dirname \"$0\")\"\n";
  for (const int phase : phases) {
    const SimCase sim = maker.make(phase);
    CaseKey& key = manifest.cases.emplace_back(key_of(sim, experiment));
    script += write_case({*request.simulator, sim, *experiment.cluster.fabric, model, key,
                          draft / key.folder, manifest.limits});
  }
  append_to_file(draft / "run.sh", script);
  fs::permissions(draft / "run.sh",
                  fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::add);
  append_to_file(draft / "README.txt", export_text(manifest));
  append_to_file(draft / manifest_name, manifest_json(manifest, true));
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
  const auto scored = std::ranges::count_if(
      manifest.cases, [](const CaseKey& key) { return key.jobs.front().unscored_because.empty(); });
  std::string text = fmt::format(
      "{} for {}, of which {} can be scored; run.sh runs them.\n{}\nWhat the format could not "
      "express:\n",
      counted(std::ssize(manifest.cases), "phase"), manifest.simulator, scored, as_text(table));
  for (const std::string& limit : manifest.limits) text += "- " + limit + '\n';
  return text;
}

}  // namespace crosstalk
