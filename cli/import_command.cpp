#include <memory>

#include "analysis/import/import.hpp"
#include "analysis/reports/reports.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

struct ImportFlags {
  std::string log;
  std::string output;
  std::string pattern;
  std::string ranks;
  bool force = false;
  bool json = false;
};

int import_log(const ImportFlags& options) {
  check_is_no_input(options.output, options.log);
  ImportHints hints{.pattern = options.pattern};
  if (!options.ranks.empty())
    hints.ranks = located(
        "--ranks", [&] { return static_cast<int>(parse_integer(options.ranks, 1, most_ranks)); });
  write_imported(read_log(read_text_file(options.log), options.log, hints), options.output,
                 options.force ? Existing::replace : Existing::keep);
  fmt::print(stderr, "crosstalk: wrote {}\n", options.output);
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
      .summary = "Turn the output of nccl-tests or an OSU benchmark into a record",
      .examples = "Example:\n  crosstalk import all_reduce.log -o before.h5 --pattern allreduce",
      .arguments = {{"log", &options->log, "LOG", "Text, or nccl-tests' JSON", true},
                    {"-o,--output", &options->output, "FILE", "The HDF5 record to write", true},
                    {"--pattern", &options->pattern, "NAME",
                     "The collective, where the log does not name it"},
                    {"--ranks", &options->ranks, "N",
                     "The number of ranks, where the log does not list them"},
                    {"--force", &options->force, "", "Replace an existing record"},
                    {"--json", &options->json, "", "Print the report as JSON"}},
      .run = [options] { return import_log(*options); }};
}

}  // namespace crosstalk
