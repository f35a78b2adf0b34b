#include <fstream>
#include <memory>

#include "analysis/simulation/export.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/paper_cluster.hpp"
#include "core/text.hpp"
#include "plan/in_host.hpp"
#include "plan/planner.hpp"

namespace crosstalk {
namespace {

struct ExportFlags {
  ScenarioRequest scenario;
  ExportRequest request;
  std::string simulator;
  std::string folder;
  std::string fabric;
  std::string calibration;
  std::string iterations;
  std::string trials;
  bool json = false;
};

bool is_record(const std::string& path) {
  std::string start(4, '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start == "\x89HDF" || path.ends_with(".h5");
}

Experiment experiment_from(const ExportFlags& options) {
  const ScenarioRequest& scenario = options.scenario;
  if (is_record(scenario.scenario)) {
    if (!scenario.jobs.empty() || !scenario.sets.empty() || !scenario.compares.empty())
      throw InputError(
          "a record's jobs are as they ran, so --job, --set and --compare are for a scenario; "
          "--with sets the model");
    const RecordReader record(scenario.scenario);
    return record.header().fact("imported").empty()
               ? experiment_of(record, options.fabric)
               : imported_experiment(record.header(), cluster_on(options.fabric));
  }
  Experiment experiment{.cluster = cluster_on(options.fabric)};
  Inputs inputs;
  experiment.plan = make_plan(scenario, experiment.cluster, inputs);
  skip_in_host(experiment.plan, experiment.cluster,
               jobs_to_skip(experiment.plan, experiment.cluster, {}));
  return experiment;
}

int run(ExportFlags& options) {
  ExportRequest& request = options.request;
  request.simulator = &find_simulator(options.simulator);
  request.folder = options.folder;
  const auto count = [](const char* flag, const std::string& text) {
    return static_cast<int>(located(flag, [&] { return parse_integer(text, 1, 1'000'000); }));
  };
  if (!options.iterations.empty()) request.iterations = count("--iterations", options.iterations);
  if (!options.trials.empty()) request.trials = count("--trials", options.trials);
  if (!options.calibration.empty())
    request.calibration =
        located("--calibration", [&] { return calibrate(RecordReader(options.calibration)); });
  const Manifest manifest = export_experiment(experiment_from(options), request);
  say_written(options.folder);
  print_result(options.json ? manifest_json(manifest, false) : export_text(manifest));
  return 0;
}

}  // namespace

Subcommand export_command() {
  const auto options = std::make_shared<ExportFlags>();
  ScenarioRequest& scenario = options->scenario;
  return {
      .name = "export",
      .summary = "Write a run, or a scenario on a fabric, as a simulator's input",
      .examples =
          "Examples:\n  crosstalk export run.h5 --to simgrid -o sim --calibration calibration.h5\n"
          "  crosstalk export three-jobs --fabric fat-tree:hosts=16,radix=4,rate=400Gbps --to "
          "htsim -o sim",
      .arguments =
          {{"source", &scenario.scenario, "FILE",
            "A record, a scenario file, or a shipped scenario"},
           {"--to", &options->simulator, "SIMULATOR",
            "simgrid, htsim, htsim-uec, ns3, astra-sim, astra-sim-ns3 or goal", true},
           {"-o,--output", &options->folder, "DIR", "A new folder", true},
           {"--fabric", &options->fabric, "FABRIC", "The fabric, in place of the record's"},
           {"--calibration", &options->calibration, "FILE",
            "A record of the calibration scenario, to fit the model to"},
           {"--with", &options->request.supplied, "KEY=VALUE",
            "Supply a setting of the model, such as mtu, ecn, xoff, latency or in-host"},
           {"--iterations", &options->iterations, "N",
            "Iterations of the slowest job, after one warm-up (8)"},
           {"--trials", &options->trials, "N", "Export only the first N trials"},
           {"--job", &scenario.jobs, "PATTERN,KEY=VALUE,...", "Add a job"},
           {"--set", &scenario.sets, "KEY=VALUE", "Set a scenario's key, or a job's as JOB.KEY"},
           {"--compare", &scenario.compares, "KEY=A,B,...", "Export an arm for each value"},
           {"--json", &options->json, "", "Print JSON"}},
      .run = [options] { return run(*options); }};
}

}  // namespace crosstalk
