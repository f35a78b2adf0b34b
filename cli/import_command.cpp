#include <memory>

#include "analysis/import/import.hpp"
#include "analysis/real_jobs/inspector_import.hpp"
#include "analysis/real_jobs/real_job_report.hpp"
#include "analysis/reports/reports.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace crosstalk {
namespace {

struct ImportFlags {
  std::string log;
  std::vector<std::string> alone;
  std::vector<std::string> together;
  std::string output;
  std::string column;
  std::string unit;
  std::string size;
  std::string pattern;
  std::string ranks;
  bool force = false;
  bool json = false;
};

ImportHints hints_from(const ImportFlags& options) {
  ImportHints hints{.pattern = options.pattern, .column = options.column, .unit = options.unit};
  if (!options.ranks.empty())
    hints.ranks = located(
        "--ranks", [&] { return static_cast<int>(parse_integer(options.ranks, 1, most_ranks)); });
  if (!options.size.empty())
    hints.size =
        located("--size", [&] { return static_cast<std::int64_t>(parse_size(options.size)); });
  return hints;
}

int import_inspector(const ImportFlags& options, const InspectorLog& log) {
  if (!(options.column + options.unit + options.size + options.pattern + options.ranks).empty())
    throw InputError("NCCL Inspector's logs say all about their calls; give only -o and --json");
  write_inspected(log, options.output, existing_for(options.force));
  say_written(options.output);
  const RealJobReport report = report_inspector(RecordReader(options.output));
  print_result(options.json ? report.json : report.text());
  return 0;
}

std::vector<ImportedLog> read_logs(const std::vector<std::string>& files,
                                   const ImportFlags& options) {
  const ImportHints hints = hints_from(options);
  std::vector<ImportedLog> logs;
  for (const std::string& file : files) {
    check_is_no_input(options.output, file);
    for (const ImportedLog& earlier : logs)
      if (std::error_code ignored; std::filesystem::equivalent(earlier.file, file, ignored))
        throw InputError("{} is given twice, and would count as two runs", file);
    const std::string text = read_text_file(file);
    if (is_inspector_log(text))
      throw InputError(
          "{} is NCCL Inspector's; give it, or its folder, without --alone or --together", file);
    logs.push_back(read_log(text, file, hints));
  }
  return logs;
}

int import_log(const ImportFlags& options) {
  if (!options.log.empty() && (!options.alone.empty() || !options.together.empty()))
    throw InputError("put --alone or --together before {}; each takes one file", options.log);
  if (options.log.empty() && options.alone.empty())
    throw InputError("give a log, or the times of a run with --alone FILE");
  std::vector<ImportedLog> alone = read_logs(options.alone, options);
  if (!options.log.empty()) {
    check_is_no_input(options.output, options.log);
    if (std::error_code ignored; std::filesystem::is_directory(options.log, ignored))
      return import_inspector(options, read_inspector_folder(options.log));
    const std::string text = read_text_file(options.log);
    if (is_inspector_log(text))
      return import_inspector(options, read_inspector_text(text, options.log));
    alone.push_back(read_log(text, options.log, hints_from(options)));
  }
  write_imported(merge_logs(std::move(alone), read_logs(options.together, options)), options.output,
                 existing_for(options.force));
  say_written(options.output);
  const Measurements measurements = read_measurements(RecordReader(options.output));
  const Summary summary = summarize(measurements);
  print_result(options.json ? json_report(summary) : text_report(summary));
  return 0;
}

}  // namespace

Subcommand import_command() {
  const auto options = std::make_shared<ImportFlags>();
  return {
      .name = "import",
      .summary = "Turn another benchmark's output, or any tool's iteration times, into a record",
      .examples =
          "Examples:\n  crosstalk import all_reduce.log -o before.h5 --pattern allreduce\n"
          "  crosstalk import --alone quiet.csv --together busy.csv --column time_us -o times.h5",
      .arguments = {{"log", &options->log, "LOG",
                     "The output of nccl-tests (text or JSON), OSU, IMB-MPI1 or perftest, or NCCL "
                     "Inspector's folder"},
                    {"--alone", &options->alone, "FILE",
                     "A table of iteration times, or a log, of one run alone; repeatable"},
                    {"--together", &options->together, "FILE",
                     "The same, of one run beside other traffic; repeatable"},
                    {"-o,--output", &options->output, "FILE", "The HDF5 record to write", true},
                    {"--column", &options->column, "NAME",
                     "The column of a table that holds the times"},
                    {"--unit", &options->unit, "UNIT",
                     "s, ms, us or ns, where the column's name does not say"},
                    {"--pattern", &options->pattern, "NAME",
                     "The collective, where the log does not name it"},
                    {"--ranks", &options->ranks, "N",
                     "The number of ranks, where the log does not list them"},
                    {"--size", &options->size, "SIZE",
                     "For a table: the collective's whole buffer, as a scenario gives it"},
                    {"--force", &options->force, "", "Replace an existing record"},
                    {"--json", &options->json, "", "Print the report as JSON"}},
      .run = [options] { return import_log(*options); }};
}

}  // namespace crosstalk
