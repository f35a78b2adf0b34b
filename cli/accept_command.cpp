#include <memory>
#include <set>

#include <unistd.h>
#include "analysis/reports/verdict/verdict_report.hpp"
#include "bench/acceptance/acceptance.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "plan/launch_files.hpp"
#include "topology/formats/toml.hpp"

namespace crosstalk {
namespace {

struct AcceptFlags {
  AcceptRequest request;
  std::string output;
  std::string html;
  std::string junit;
  std::string prometheus;
  std::string drain;
  bool force = false;
  bool json = false;

  [[nodiscard]] std::string inferred() const {
    return std::filesystem::path(output).replace_extension(".fabric.toml").string();
  }
};

void check_outputs(const AcceptFlags& options, bool has_blueprint) {
  std::set<std::filesystem::path> taken;
  for (const std::string& path : {options.output, options.html, options.junit, options.prometheus,
                                  options.drain, has_blueprint ? "" : options.inferred()}) {
    if (path.empty()) continue;
    const auto whole = std::filesystem::absolute(path).lexically_normal();
    if (!taken.insert(whole).second)
      throw InputError("{} is named for two outputs; give each its own", path);
    if (::access(whole.parent_path().c_str(), W_OK) != 0)
      throw InputError("cannot write {}: {}", path, errno_text());
    for (const std::string& input : {options.request.run.fabric, options.request.baseline})
      check_is_no_input(path, input);
    check_output_path(path, options.request.run.existing);
  }
}

void write_outputs(const AcceptFlags& options, const Verdict& verdict, const Fabric* blueprint) {
  print_result(options.json ? verdict_json(verdict) : verdict_text(verdict));
  const auto write = [&](const std::string& path, const auto& make) {
    if (!path.empty()) write_and_say(path, make(), options.request.run.existing);
  };
  fmt::print(stderr, "crosstalk: wrote {}\n", options.output);
  write(options.html, [&] { return verdict_html(verdict, blueprint); });
  write(options.junit, [&] { return verdict_junit(verdict); });
  write(options.prometheus, [&] { return verdict_prometheus(verdict); });
  write(options.drain, [&] {
    const std::string list = slurm_host_list(verdict.hosts_to_drain());
    return list.empty() ? list : list + '\n';
  });
  if (verdict.inferred) write(options.inferred(), [&] { return fabric_toml(*verdict.inferred); });
}

}  // namespace

Subcommand accept_command(const std::string& typed) {
  const auto options = std::make_shared<AcceptFlags>();
  AcceptRequest& request = options->request;
  request.run.command = typed;
  return {
      .name = "accept",
      .summary = "Under mpirun or srun: test the cluster, and name what is faulty",
      .examples =
          "Example:\n  mpirun -np 128 crosstalk accept -o accept.h5 --fabric cluster.toml "
          "--control-nic eth0 \\\n      --html accept.html --drain drain.txt",
      .arguments =
          {{"-o,--output", &options->output, "FILE", "The HDF5 record to write", true},
           {"--fabric", &request.run.fabric, "FABRIC",
            "The blueprint; without one, the traced fabric is written beside FILE"},
           nic_argument(&request.run.nics),
           control_nic_argument(&request.run.control_nic),
           {"--set", &request.run.scenario.sets, "KEY=VALUE",
            "A limit such as min_bandwidth=95%, or a scenario's key such as traffic_class"},
           {"--baseline", &request.baseline, "FILE",
            "An earlier acceptance, to hold the fabric to in place of line rate"},
           {"--budget", &request.budget, "TIME", "Begin no further test after this time"},
           {"--all-pairs", &request.all_pairs, "", "Test every pair of NICs"},
           {"--switch-counters", &request.run.switches.command, "COMMAND",
            "Prints the switches' counters as CSV or Prometheus text"},
           {"--html", &options->html, "OUT", "Also write a page with a heat map and the fabric"},
           {"--junit", &options->junit, "OUT", "Also write JUnit XML"},
           {"--prometheus", &options->prometheus, "OUT", "Also write a Prometheus text file"},
           {"--drain", &options->drain, "OUT", "Also write the faulty hosts as a Slurm host list"},
           {"--force", &options->force, "", "Replace existing files"},
           {"--json", &options->json, "", "Print the verdict as JSON"}},
      .run =
          [options] {
            options->request.run.output = options->output;
            options->request.run.existing = options->force ? Existing::replace : Existing::keep;
            return static_cast<int>(
                run_acceptance(options->request,
                               {[&](bool has_blueprint) { check_outputs(*options, has_blueprint); },
                                [&](const Verdict& verdict, const Fabric* blueprint) {
                                  write_outputs(*options, verdict, blueprint);
                                }}));
          },
      .shared = &request.run.arguments};
}

}  // namespace crosstalk
