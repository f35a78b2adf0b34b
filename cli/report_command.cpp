#include <memory>

#include "analysis/reports.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "core/files.hpp"

namespace crosstalk {
namespace {

struct Options {
  std::string record;
  std::string html;
  bool json = false;
  bool csv = false;
  bool force = false;
};

int report(const Options& options) {
  if (options.json && options.csv)
    throw InputError("--json and --csv both write to standard output; choose one");
  const Existing existing = options.force ? Existing::replace : Existing::keep;
  if (!options.html.empty()) {
    std::error_code ignored;
    if (std::filesystem::equivalent(options.record, options.html, ignored))
      throw InputError("--html would replace the record itself; choose another name");
    check_output_path(options.html, existing);
  }

  const Measurements measurements = read_measurements(RecordReader(options.record));
  const Summary summary = summarize(measurements);
  if (!options.html.empty()) {
    write_output_file(options.html, html_report(summary), existing);
    fmt::print(stderr, "crosstalk: wrote {}\n", options.html);
  }
  if (!options.csv) {
    print_result(options.json ? json_report(summary) : text_report(summary));
    return 0;
  }
  print_result(csv_report(summary));
  for (const Finding& finding : summary.findings)
    if (finding.severity != Severity::info)
      fmt::print(stderr, "crosstalk: {}\n", format_finding(finding));
  return 0;
}

}  // namespace

Subcommand report_command() {
  const auto options = std::make_shared<Options>();
  return {
      .name = "report",
      .summary = "Give a record's statistics and findings",
      .examples = "Example:\n  crosstalk report run.h5 --html run.html",
      .arguments = {{"record", &options->record, "FILE", "What `run` wrote, finished or not", true},
                    {"--html", &options->html, "OUT", "Also write a page with charts"},
                    {"--json", &options->json, "", "Print JSON"},
                    {"--csv", &options->csv, "", "Print CSV"},
                    {"--force", &options->force, "", "Replace an existing page"}},
      .run = [options] { return report(*options); }};
}

}  // namespace crosstalk
