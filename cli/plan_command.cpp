#include <memory>

#include "analysis/compare/wirings.hpp"
#include "analysis/reports/plan_report.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/page_option.hpp"
#include "cli/paper_cluster.hpp"
#include "core/text.hpp"
#include "plan/forecast_findings.hpp"
#include "plan/in_host.hpp"
#include "plan/launch_files.hpp"
#include "plan/planner.hpp"
#include "topology/formats/fabric_source.hpp"

namespace crosstalk {
namespace {

struct PlanFlags {
  ScenarioRequest scenario;
  std::string fabric;
  std::string rankfile;
  std::string hostfile;
  std::string job;
  std::string cores_per_rank;
  std::string prices;
  std::string watts;
  PageOption page;
  bool json = false;
};

const Job& job_to_launch(const Plan& plan, const std::string& name) {
  if (plan.arms.size() > 1)
    throw InputError("the scenario has {} arms, and a launch has one; choose with --set {}",
                     plan.arms.size(), split_assignments(plan.arms.front().name).front());
  const std::vector<Job>& jobs = plan.arms.front().jobs;
  std::vector<std::string> names;
  for (const Job& job : jobs) {
    if (job.name == name || (name.empty() && jobs.size() == 1)) return job;
    names.push_back(job.name);
  }
  if (!name.empty()) refuse_unknown("job", name, names);
  throw InputError("the scenario has {} jobs; say whose placement to write, as in --for {}",
                   jobs.size(), names.front());
}

void write_launch_files(const PlanFlags& options, const Plan& plan, const Cluster& cluster) {
  if (!options.cores_per_rank.empty() && options.rankfile.empty())
    throw InputError("--cores-per-rank is for a rankfile; add --rankfile FILE");
  if (options.rankfile.empty() && options.hostfile.empty()) {
    if (options.job.empty()) return;
    throw InputError("--for names the job to write; add --rankfile FILE or --hostfile FILE");
  }
  if (options.rankfile == options.hostfile)
    throw InputError("--rankfile and --hostfile name one file; use a different name for each");
  const Job& job = job_to_launch(plan, options.job);
  const auto cores = located("--cores-per-rank", [&] {
    return options.cores_per_rank.empty() ? 1 : parse_integer(options.cores_per_rank, 1, 4096);
  });
  std::map<std::string, std::string> files{
      {options.rankfile, open_mpi_rankfile(job, cluster, static_cast<int>(cores))},
      {options.hostfile, slurm_host_file(job, cluster)}};
  files.erase("");
  const Existing existing = options.page.existing();
  for (const auto& file : files) {
    check_is_no_fabric_file(file.first, options.fabric);
    check_is_no_input(file.first, options.scenario.scenario);
    check_output_path(file.first, existing);
  }
  for (const auto& [path, contents] : files) write_and_say(path, contents, existing);
}

/// Takes `--compare fabric=A;B` out of the scenario's own.
std::vector<std::string> take_fabrics(std::vector<std::string>& compares) {
  const auto names_fabrics = [](const std::string& text) {
    return lower(trim(text.substr(0, text.find('=')))) == "fabric";
  };
  const auto axis = std::ranges::find_if(compares, names_fabrics);
  if (axis == compares.end()) return {};
  const std::string list = located("--compare", [&] { return parse_assignment(*axis).value; });
  if (std::erase_if(compares, names_fabrics) > 1)
    throw InputError("--compare: fabric is compared twice");
  std::vector<std::string> fabrics;
  for (const auto each : split(list, ';')) {
    if (each.empty() || std::ranges::count(fabrics, each) > 0)
      throw InputError("--compare: list each fabric once, with ; between them");
    fabrics.emplace_back(each);
  }
  return with_baselines(fabrics);
}

int plan_wirings(const PlanFlags& options, const std::vector<std::string>& fabrics) {
  if (!(options.fabric + options.rankfile + options.hostfile + options.job + options.cores_per_rank)
           .empty())
    throw InputError(
        "--compare fabric=... names the fabrics, and writes no placement; remove --fabric, "
        "--rankfile, --hostfile, --for and --cores-per-rank");
  for (const std::string& fabric : fabrics) check_is_no_fabric_file(options.page.path, fabric);
  options.page.check({options.scenario.scenario});
  const auto values_of = [](std::string_view flag, const std::string& text) {
    return text.empty() ? PartValues{} : located(flag, [&] { return parse_part_values(text); });
  };
  const PartValues prices = values_of("--prices", options.prices);
  const PartValues watts = values_of("--watts", options.watts);
  std::vector<PlannedWiring> wirings;
  wirings.reserve(fabrics.size());
  for (const std::string& fabric : fabrics)
    wirings.push_back({.description = fabric, .cluster = cluster_on(fabric)});
  const WiringComparison comparison =
      compare_wirings(std::move(wirings), options.scenario, prices, watts);
  options.page.write([&] { return wirings_html(comparison); });
  print_result(options.json ? wirings_json(comparison) : wirings_text(comparison));
  return 0;
}

int plan(PlanFlags options) {
  if (const auto fabrics = take_fabrics(options.scenario.compares); !fabrics.empty())
    return plan_wirings(options, fabrics);
  if (!(options.prices + options.watts + options.page.path).empty())
    throw InputError(
        "--prices, --watts and --html are for comparing wirings; add --compare 'fabric=A;B'");
  const Cluster cluster = cluster_on(options.fabric);
  Inputs inputs;
  Plan plan = make_plan(options.scenario, cluster, inputs);
  skip_in_host(plan, cluster, jobs_to_skip(plan, cluster, {}));
  const Forecast expected = forecast(plan, cluster, {});
  const RunCost cost = cost_of_run(plan, cluster, expected);
  PlanReport report{cluster, plan, expected, cost, doubts_about(*cluster.fabric)};
  // Which transport `auto` means is for the launch to say.
  for (const Finding& note : plan.notes)
    if (note.code != codes::transport_chosen) report.findings.push_back(note);
  for (const auto& more : {cost.findings, expected.findings})
    report.findings.insert(report.findings.end(), more.begin(), more.end());
  write_launch_files(options, plan, cluster);
  print_result(options.json ? plan_json(report) : plan_text(report));
  return 0;
}

}  // namespace

Subcommand plan_command() {
  const auto options = std::make_shared<PlanFlags>();
  ScenarioRequest& scenario = options->scenario;
  return {
      .name = "plan",
      .summary = "Without running: placement, link loads, shared links and expected times",
      .examples =
          "Examples:\n"
          "  crosstalk plan placement --fabric fat-tree:hosts=8,leaves=2,spines=1,rate=400Gbps\n"
          "  crosstalk plan llama3-405b --fabric cluster.toml --set placement=min-cut \\\n"
          "      --rankfile llama.ranks --hostfile llama.hosts\n"
          "  crosstalk plan dense-step --compare 'fabric=today.toml;proposed.toml' \\\n"
          "      --prices switch-port=694,transceiver=199",
      .arguments =
          {{"scenario", &scenario.scenario, "SCENARIO", "A TOML file, or a shipped scenario"},
           {"--fabric", &options->fabric, "FABRIC", "The fabric; each of its NICs has a rank"},
           {"--job", &scenario.jobs, "PATTERN,KEY=VALUE,...", "Add a job"},
           {"--set", &scenario.sets, "KEY=VALUE", "Set a scenario's key, or a job's as JOB.KEY"},
           {"--compare", &scenario.compares, "KEY=A,B,...",
            "Plan an arm for each value, or with 'fabric=A;B' compare wirings"},
           {"--prices", &options->prices, "PART=N,...",
            "The wirings' part prices, as for `crosstalk fabric`"},
           {"--watts", &options->watts, "PART=N,...", "The power of the same parts"},
           {"--html", &options->page.path, "OUT", "Also write a page of the wirings"},
           {"--rankfile", &options->rankfile, "OUT", "Write the placement for mpirun --rankfile"},
           {"--hostfile", &options->hostfile, "OUT",
            "Write the placement as a Slurm host file, one line per task"},
           {"--for", &options->job, "JOB", "Whose placement to write, among several jobs"},
           {"--cores-per-rank", &options->cores_per_rank, "N",
            "The cores that the rankfile binds each rank to (1)"},
           {"--force", &options->page.force, "", "Replace existing files"},
           {"--json", &options->json, "", "Print JSON"}},
      .run = [options] { return plan(*options); }};
}

}  // namespace crosstalk
