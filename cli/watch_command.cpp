#include <memory>

#include "analysis/real_jobs/real_job_report.hpp"
#include "bench/watching/watch.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"

namespace crosstalk {
namespace {

struct WatchFlags {
  WatchRequest request;
  bool force = false;
  bool json = false;
};

int start_watch(WatchFlags& options) {
  WatchFiles& files = options.request.files;
  files.existing = existing_for(options.force);
  for (const std::string& output : {files.record, files.prometheus})
    check_is_no_input(output, files.jobs);
  if (!files.prometheus.empty() && !files.prometheus.ends_with(".prom"))
    throw InputError(
        "--prometheus replaces its file, whose name must end in .prom, as the node exporter needs");
  return static_cast<int>(run_watch(options.request, [&] {
    say_written(files.record);
    const RealJobReport report = report_real_jobs(RecordReader(files.record));
    print_result(options.json ? report.json : report.text());
    const auto is_alert = [](const Finding& finding) { return finding.severity != Severity::info; };
    return std::ranges::any_of(report.findings, is_alert) ? ExitStatus::finding : ExitStatus::fine;
  }));
}

}  // namespace

Subcommand watch_command(const std::string& typed) {
  const auto options = std::make_shared<WatchFlags>();
  WatchRequest& request = options->request;
  request.command = typed;
  return {
      .name = "watch",
      .summary = "Record the counters beside real jobs, and alert on pauses, flaps and stalls",
      .examples =
          "Examples:\n  crosstalk watch -o host.h5 --for 10min\n"
          "  mpirun --map-by node -np 16 crosstalk watch -o week.h5 --jobs jobs.txt --control-nic "
          "auto",
      .arguments =
          {{"-o,--output", &request.files.record, "FILE", "The HDF5 record to write", true},
           {"--for", &request.length, "TIME", "How long to watch; else until a signal"},
           {"--jobs", &request.files.jobs, "FILE",
            "Jobs and their hosts, such as squeue prints; it is read again as it changes"},
           {"--prometheus", &request.files.prometheus, "FILE", "A .prom file to keep current"},
           {"--interval", &request.interval, "TIME", "Between readings of the NICs; 1s by default"},
           {"--persist", &request.persist, "TIME",
            "How long a signal lasts before it is an alert; 30s by default"},
           {"--switch-counters", &request.switches.command, "COMMAND",
            "A command that prints the switches' counters"},
           {"--switch-interval", &request.switches.interval, "TIME",
            "Between its runs; 1s by default"},
           nic_argument(&request.nics),
           control_nic_argument(&request.control_nic),
           {"--force", &options->force, "", "Replace an existing record"},
           {"--json", &options->json, "", "Print the closing report as JSON"}},
      .run = [options] { return start_watch(*options); },
      .shared = &request.arguments};
}

}  // namespace crosstalk
