#include <algorithm>
#include <list>
#include <memory>

#include "analysis/compare/comparison.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/page_option.hpp"
#include "core/units.hpp"

namespace crosstalk {
namespace {

struct CompareFlags {
  std::vector<std::string> records;
  PageOption page;
  std::string prices;
  std::string max_regression;
  bool json = false;
};

/// A summary points into its measurements, so the two stay together.
struct LoadedRun {
  explicit LoadedRun(const std::string& path)
      : measurements(read_measurements(RecordReader(path))) {}

  Measurements measurements;
  Summary summary = summarize(measurements);
};

int compare(const CompareFlags& options) {
  if (options.records.size() < 2)
    throw InputError("pass two records or more; the first is the baseline");
  options.page.check(options.records);
  PartValues prices;
  if (!options.prices.empty())
    prices = located("--prices", [&] { return parse_part_values(options.prices); });
  std::optional<double> limit;
  if (!options.max_regression.empty())
    limit = located("--max-regression", [&] { return parse_percentage(options.max_regression); });

  std::list<LoadedRun> loaded;
  std::vector<ComparedRun> runs;
  runs.reserve(options.records.size());
  for (const std::string& path : options.records)
    runs.push_back({path, &loaded.emplace_back(path).summary});
  const Comparison comparison = compare_runs(std::move(runs), prices, limit);
  options.page.write([&] { return comparison_html(comparison); });
  print_result(options.json ? comparison_json(comparison) : comparison_text(comparison));
  const bool fails = limit && has_error(comparison.findings);
  return static_cast<int>(fails ? ExitStatus::finding : ExitStatus::fine);
}

}  // namespace

Subcommand compare_command() {
  const auto options = std::make_shared<CompareFlags>();
  return {.name = "compare",
          .summary = "Compare runs: two topologies, or before and after a change",
          .examples =
              "Examples:\n"
              "  crosstalk compare before.h5 after.h5 --max-regression 5%\n"
              "  crosstalk compare fat-tree.h5 rail-only.h5 --html wirings.html \\\n"
              "      --prices switch-port=694,transceiver=199",
          .arguments = {{"records", &options->records, "FILE", "The first is the baseline", true},
                        {"--max-regression", &options->max_regression, "SHARE",
                         "Exit with 1 if any job is slower by more than this"},
                        {"--prices", &options->prices, "PART=N,...",
                         "Part prices, as for `crosstalk fabric`"},
                        {"--html", &options->page.path, "OUT", "Also write a page with charts"},
                        {"--json", &options->json, "", "Print JSON"},
                        {"--force", &options->page.force, "", "Replace an existing page"}},
          .run = [options] { return compare(*options); }};
}

}  // namespace crosstalk
