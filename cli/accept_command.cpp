#include <memory>
#include <set>

#include <unistd.h>
#include "analysis/reports/verdict/tickets.hpp"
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
  std::string csv;
  bool force = false;
  bool json = false;

  [[nodiscard]] std::string inferred() const {
    return std::filesystem::path(output).replace_extension(".fabric.toml").string();
  }
};

class AcceptFiles final : public VerdictFiles {
 public:
  explicit AcceptFiles(const AcceptFlags& options) : options_(options) {}

  void check() override {
    check_paths(paths());
    for (const std::string& path : paths())
      if (!path.empty() && !std::filesystem::exists(path)) new_files_.push_back(path);
  }

  void check_traced_fabric() const override {
    for (const std::string& path : paths())
      if (path == options_.inferred())
        throw InputError("{} is named for two outputs; give each its own", path);
    check_paths({options_.inferred()});
  }

  void write_so_far(const Verdict& verdict, const Fabric* blueprint,
                    const IsOutdated& is_outdated) const override {
    for_each_file(verdict, blueprint, [&](const std::string& path, const std::string& text) {
      write_output_file(path, text, Existing::replace, is_outdated);
    });
  }

  void write_last(const Verdict& verdict, const Fabric* blueprint) const override {
    print_result(options_.json ? verdict_json(verdict) : verdict_text(verdict));
    const auto write_one = [](const std::string& path, const std::string& text) {
      write_output_file(path, text, Existing::replace);
      say_written(path);
    };
    for_each_file(verdict, blueprint, write_one);
    if (verdict.inferred) write_one(options_.inferred(), fabric_toml(*verdict.inferred));
    say_written(options_.output);
  }

  void withdraw() const override {
    std::error_code ignored;
    for (const std::string& path : new_files_) std::filesystem::remove(path, ignored);
  }

 private:
  /// The small ones first, for when a launcher is about to kill the process.
  void for_each_file(
      const Verdict& verdict, const Fabric* blueprint,
      const std::function<void(const std::string&, const std::string&)>& write) const {
    if (!options_.drain.empty()) {
      const std::string list = slurm_host_list(verdict.hosts_to_drain());
      write(options_.drain, list.empty() ? list : list + '\n');
    }
    if (!options_.csv.empty()) write(options_.csv, tickets_csv(verdict));
    if (!options_.junit.empty()) write(options_.junit, verdict_junit(verdict));
    if (!options_.prometheus.empty()) write(options_.prometheus, verdict_prometheus(verdict));
    if (!options_.html.empty()) write(options_.html, verdict_html(verdict, blueprint));
  }

  [[nodiscard]] std::vector<std::string> paths() const {
    return {options_.output,     options_.html,  options_.junit,
            options_.prometheus, options_.drain, options_.csv};
  }

  void check_paths(const std::vector<std::string>& outputs) const {
    const AcceptRequest& request = options_.request;
    std::set<std::filesystem::path> taken;
    for (const std::string& path : outputs) {
      if (path.empty()) continue;
      const auto whole = std::filesystem::absolute(path).lexically_normal();
      if (!taken.insert(whole).second)
        throw InputError("{} is named for two outputs; give each its own", path);
      if (::access(whole.parent_path().c_str(), W_OK) != 0)
        throw InputError("cannot write {}: {}", path, errno_text());
      check_is_no_fabric_file(path, request.run.fabric);
      for (const std::string& input : {request.baseline, request.switch_names})
        check_is_no_input(path, input);
      check_output_path(path, request.run.existing);
    }
  }

  const AcceptFlags& options_;
  std::vector<std::string> new_files_;
};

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
            "The planned fabric; without one, the traced fabric is written beside FILE"},
           nic_argument(&request.run.nics),
           control_nic_argument(&request.run.control_nic),
           {"--set", &request.run.scenario.sets, "KEY=VALUE",
            "A limit such as min_bandwidth=95%, or a scenario's key such as traffic_class"},
           {"--baseline", &request.baseline, "FILE",
            "An earlier acceptance, to hold the fabric to in place of line rate"},
           {"--expect", &request.expect, "HOSTS",
            "Hosts that must take part: a Slurm host list, or all for those of the fabric file"},
           {"--quick", &request.is_quick, "", "A check of a few seconds, as for a Slurm prolog"},
           {"--soak", &request.soak, "TIME",
            "Repeat for this long, and report what failed even once"},
           {"--only", &request.only, "STAGES",
            "Run only these stages, and those that they build on"},
           {"--skip", &request.skip, "STAGES", "Leave these stages out"},
           {"--budget", &request.budget, "TIME", "Begin no further test after this time"},
           {"--all-pairs", &request.all_pairs, "", "Test every pair of NICs"},
           {"--switch-counters", &request.run.switches.command, "COMMAND",
            "Prints the switches' counters as CSV, Prometheus text or InfiniBand tools' output"},
           {"--switch-names", &request.switch_names, "FILE",
            "A table of that command's names for switches and ports, and the fabric file's"},
           {"--csv", &options->csv, "OUT", "Also write a ticket for each repair"},
           {"--html", &options->html, "OUT",
            "Also write a page with the tickets and a map of the faults"},
           {"--junit", &options->junit, "OUT", "Also write JUnit XML"},
           {"--prometheus", &options->prometheus, "OUT", "Also write a Prometheus text file"},
           {"--drain", &options->drain, "OUT", "Also write the faulty hosts as a Slurm host list"},
           {"--force", &options->force, "", "Replace existing files"},
           {"--json", &options->json, "", "Print the verdict as JSON"}},
      .run =
          [options] {
            options->request.run.output = options->output;
            options->request.run.existing = existing_for(options->force);
            AcceptFiles files(*options);
            return static_cast<int>(run_acceptance(options->request, files));
          },
      .shared = &request.run.arguments};
}

}  // namespace crosstalk
