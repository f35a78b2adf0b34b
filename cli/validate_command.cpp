#include <algorithm>
#include <memory>

#include "analysis/simulation/validation.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/page_option.hpp"

namespace crosstalk {
namespace {

struct ValidateFlags {
  std::string record;
  std::string simulator;
  std::string path;
  std::string max_error;
  std::vector<std::string> only;
  PageOption page;
  bool json = false;
};

Prediction prediction_from(const ValidateFlags& options) {
  if (std::filesystem::is_directory(options.path))
    return read_prediction(find_simulator(options.simulator), options.path);
  Prediction prediction = parse_prediction(read_text_file(options.path), options.path);
  prediction.manifest.simulator = options.simulator;
  return prediction;
}

/// With one path and no record, there is only the prediction to show.
int show(ValidateFlags options) {
  options.path = options.record;
  if (!std::filesystem::is_directory(options.path) || !options.max_error.empty() ||
      !options.only.empty() || !options.page.path.empty())
    throw InputError("pass the record, and then the export's folder or a CSV");
  const Prediction prediction = prediction_from(options);
  print_result(options.json ? prediction_json(prediction) : prediction_text(prediction));
  return has_error(prediction.findings) ? static_cast<int>(ExitStatus::finding) : 0;
}

int run(const ValidateFlags& options) {
  if (options.path.empty()) return show(options);
  Gate gate{.only = options.only};
  if (!options.max_error.empty())
    gate.max_error = located("--max-error", [&] { return parse_percentage(options.max_error); });
  options.page.check({options.record, options.path});
  const RecordReader record(options.record);
  const Measurements measurements = read_measurements(record);
  const Summary summary = summarize(measurements);
  const Prediction prediction = prediction_from(options);
  const Validation validation =
      located(options.path, [&] { return validate(record, summary, prediction, gate); });
  options.page.write([&] { return validation_html(validation); });
  print_result(options.json ? validation_json(validation) : validation_text(validation));
  return has_error(validation.findings) ? static_cast<int>(ExitStatus::finding) : 0;
}

}  // namespace

Subcommand validate_command() {
  const auto options = std::make_shared<ValidateFlags>();
  return {
      .name = "validate",
      .summary = "Score a simulator's prediction against a measured run",
      .examples =
          "Examples:\n  crosstalk validate run.h5 --from simgrid sim --max-error 10%\n  "
          "crosstalk validate run.h5 --from my-simulator times.csv --html score.html",
      .arguments = {{"record", &options->record, "FILE",
                     "The measured run; leave it out to see only the prediction", true},
                    {"--from", &options->simulator, "SIMULATOR",
                     "The simulator that was exported to, or any name for a CSV", true},
                    {"path", &options->path, "PATH",
                     "An export's folder after its run.sh, or a CSV"},
                    {"--max-error", &options->max_error, "SHARE",
                     "Exit with 1 if a predicted mean is off by more than this, or is not scored"},
                    {"--only", &options->only, "NAME",
                     "Judge only this arm, this job, or `alone` or `together`"},
                    {"--html", &options->page.path, "OUT", "Also write a page with charts"},
                    {"--json", &options->json, "", "Print JSON"},
                    {"--force", &options->page.force, "", "Replace an existing page"}},
      .run = [options] { return run(*options); }};
}

}  // namespace crosstalk
