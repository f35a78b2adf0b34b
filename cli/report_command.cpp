#include <memory>

#include "analysis/real_jobs/real_job_report.hpp"
#include "analysis/render/text_table.hpp"
#include "analysis/reports/reports.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/page_option.hpp"
#include "cli/steering_option.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

struct ReportFlags {
  std::string record;
  PageOption page;
  SteeringOption steering;
  bool json = false;
  bool csv = false;
  bool nccl_tests = false;
};

int report_on_real_jobs(const ReportFlags& options, const RecordReader& record) {
  if (options.csv || options.nccl_tests || !options.steering.path.empty())
    throw InputError("{} has no iterations or flows; use --json or --html", options.record);
  const RealJobReport report = report_real_jobs(record);
  options.page.write([&] { return report.page(); });
  print_result(options.json ? report.json : report.text());
  return 0;
}

int report(const ReportFlags& options) {
  if (options.json + options.csv + options.nccl_tests > 1)
    throw InputError("--json, --csv and --nccl-tests all write to standard output; choose one");
  options.page.check({options.record});
  options.steering.check(options.record, options.page.existing());

  const RecordReader record(options.record);
  if (is_of_real_jobs(record.header())) return report_on_real_jobs(options, record);
  const Measurements measurements = read_measurements(record);
  const Summary summary = summarize(measurements);
  options.page.write([&] { return html_report(summary); });
  options.steering.write(record, summary, options.page.existing());
  if (!options.csv && !options.nccl_tests) {
    print_result(options.json ? json_report(summary) : text_report(summary));
    return 0;
  }
  print_result(options.csv ? csv_report(summary) : nccl_tests_report(summary));
  for (const Finding& finding : summary.findings)
    if (finding.severity != Severity::info)
      fmt::print(stderr, "crosstalk: {}\n", printable(format_finding(finding)));
  return 0;
}

}  // namespace

Subcommand report_command() {
  const auto options = std::make_shared<ReportFlags>();
  return {
      .name = "report",
      .summary = "Print a record's statistics and findings",
      .examples = "Example:\n  crosstalk report run.h5 --html run.html",
      .arguments = {{"record", &options->record, "FILE",
                     "A record from `run`, `accept`, `watch` or `import`, finished or not", true},
                    {"--html", &options->page.path, "OUT", "Also write a page with charts"},
                    {"--json", &options->json, "", "Print JSON"},
                    {"--csv", &options->csv, "", "Print CSV"},
                    {"--nccl-tests", &options->nccl_tests, "",
                     "Print a size sweep in the layout of nccl-tests"},
                    options->steering.path_argument(),
                    options->steering.arm_argument(),
                    {"--force", &options->page.force, "", "Replace an existing page or table"}},
      .run = [options] { return report(*options); }};
}

}  // namespace crosstalk
