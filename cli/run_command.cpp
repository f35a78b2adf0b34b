#include <algorithm>
#include <memory>

#include "analysis/reports/reports.hpp"
#include "bench/run/run.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/steering_option.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

struct RunFlags {
  RunRequest request;
  std::string output;
  std::string soak;
  SteeringOption steering;
  bool force = false;
  bool json = false;
};

/// What the plan already shows to have no table, so that no run is spent on it.
void check_steering(const RunFlags& options, const Plan& plan) {
  options.steering.check(options.output, options.request.existing);
  if (options.steering.path.empty()) return;
  const std::string& name = options.steering.arm;
  const auto arm =
      name.empty() ? plan.arms.end() - 1 : std::ranges::find(plan.arms, name, &Arm::name);
  if (arm == plan.arms.end())
    throw InputError("--steering-arm: no arm is called '{}'; the last is '{}'", name,
                     plan.arms.back().name);
  for (const Job& job : arm->jobs)
    if (!job.transport.steers_library() &&
        (!job.transport.traits.owns_queue_pairs() || job.transport.paths == Paths::native))
      throw InputError(
          "--steering-out: {} sets no flow labels, which takes verbs on RoCE, and paths other than "
          "native",
          job.name);
}

int run(RunFlags& options) {
  if (!options.soak.empty())
    options.request.scenario.soak = located("--soak", [&] { return parse_duration(options.soak); });
  options.request.output = options.output;
  options.request.existing = existing_for(options.force);
  options.request.check_plan = [&](const Plan& plan) {
    for (const std::string& output : {options.output, options.steering.path}) {
      check_is_no_input(output, options.request.scenario.scenario);
      check_is_no_fabric_file(output, options.request.fabric);
    }
    check_steering(options, plan);
  };
  return static_cast<int>(run_scenario(options.request, [&] {
    const RecordReader record(options.output);
    const Measurements measurements = read_measurements(record);
    const Summary summary = summarize(measurements);
    say_written(options.output);
    print_result(options.json ? json_report(summary) : text_report(summary));
    options.steering.write(record, summary, options.request.existing);
  }));
}

}  // namespace

Subcommand run_command(const std::string& typed) {
  const auto options = std::make_shared<RunFlags>();
  RunRequest& request = options->request;
  request.command = typed;
  return {
      .name = "run",
      .summary = "Under mpirun or srun: measure jobs alone and together, and record them",
      .examples =
          "Examples:\n"
          "  mpirun -np 8 crosstalk run interference -o run.h5 --set trials=20\n"
          "  mpirun -np 8 crosstalk run -o sweep.h5 --job ring-allreduce --compare size=1M,4M,16M\n"
          "  mpirun -np 8 crosstalk run -o two.h5 --job ring-allreduce,size=4M,ranks=0-3 \\\n"
          "      --job incast,size=1M,ranks=4-7,background=true",
      .arguments = {{"scenario", &request.scenario.scenario, "SCENARIO",
                     "A TOML file, or a shipped scenario such as interference"},
                    {"-o,--output", &options->output, "FILE", "The HDF5 record to write", true},
                    {"--job", &request.scenario.jobs, "PATTERN,KEY=VALUE,...", "Add a job"},
                    {"--set", &request.scenario.sets, "KEY=VALUE",
                     "Set a scenario's key, or a job's as JOB.KEY"},
                    {"--compare", &request.scenario.compares, "KEY=A,B,...",
                     "Run an arm for each value"},
                    {"--fabric", &request.fabric, "FABRIC", "The fabric that the ranks are on"},
                    nic_argument(&request.nics),
                    {"--switch-counters", &request.switches.command, "COMMAND",
                     "A command that prints the switches' counters as CSV or Prometheus text"},
                    {"--switch-interval", &request.switches.interval, "TIME",
                     "How often to run the --switch-counters command"},
                    control_nic_argument(&request.control_nic),
                    {"--soak", &options->soak, "TIME", "Run as many trials as fill this time"},
                    {"--resume", &request.resumes, "",
                     "Finish the interrupted run that wrote FILE"},
                    options->steering.path_argument(),
                    options->steering.arm_argument(),
                    {"--force", &options->force, "", "Replace an existing record or table"},
                    {"--json", &options->json, "", "Print the report as JSON"}},
      .run = [options] { return run(*options); },
      .shared = &request.arguments};
}

}  // namespace crosstalk
