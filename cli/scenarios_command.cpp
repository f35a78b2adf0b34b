#include <memory>

#include "analysis/render/text_table.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
#include "plan/shipped.hpp"

namespace crosstalk {
namespace {

/// Each scenario's first line says what it is for.
std::string list_scenarios() {
  TextTable table{.headings = {"scenario", "measures"}, .label_columns = 2};
  for (const ShippedScenario& each : shipped_scenarios())
    table.rows.push_back(
        {std::string(each.name), std::string(trim(split(each.text, '\n').front().substr(1)))});
  return as_text(table).substr(1);
}

}  // namespace

Subcommand scenarios_command() {
  const auto name = std::make_shared<std::string>();
  return {
      .name = "scenarios",
      .summary = "List the shipped scenarios, or print one",
      .examples = "Example:\n  crosstalk scenarios interference > mine.toml",
      .arguments = {{"name", name.get(), "NAME", "The one to print"}},
      .run = [name] {
        print_result(name->empty()
                         ? list_scenarios()
                         : std::string(find_named(shipped_scenarios(), "scenario", *name).text));
        return 0;
      }};
}

}  // namespace crosstalk
