#include "cli/self_description.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "plan/shipped.hpp"

namespace crosstalk {
namespace {

std::string roff(std::string_view text) {
  std::string result;
  for (const char letter : text)
    result += letter == '\\' ? "\\e" : letter == '-' ? "\\-" : std::string(1, letter);
  return result;
}

}  // namespace

std::string man_page(const std::vector<Subcommand>& commands) {
  std::string text = fmt::format(
      ".TH CROSSTALK 1\n.SH NAME\ncrosstalk \\- {}\n.SH SYNOPSIS\n.B crosstalk\n.I COMMAND "
      "ARGUMENT...\n.SH COMMANDS\n",
      program_summary);
  for (const Subcommand& command : commands) {
    text += fmt::format(".SS {}\n{}.\n", command.name, roff(command.summary));
    for (const Argument& argument : command.arguments)
      text += fmt::format(".TP\n\\fB{}\\fI{}\\fR\n{}\n",
                          argument.names.starts_with('-') ? roff(argument.names) + ' ' : "",
                          argument.placeholder, roff(argument.help));
    text += fmt::format(".PP\n.nf\n{}\n.fi\n", roff(command.examples));
  }
  return text +
         ".SH EXIT STATUS\n0 if all is fine, 1 for an error finding or a failed gate, 2 for bad "
         "input, and 3 if the run failed.\n";
}

std::string bash_completion(const std::vector<Subcommand>& commands) {
  std::vector<std::string> names;
  std::string cases;
  for (const Subcommand& command : commands) {
    names.push_back(command.name);
    std::vector<std::string> choices{"--help"};
    for (const Argument& argument : command.arguments) {
      if (argument.names.starts_with('-'))
        choices.emplace_back(split(argument.names, ',').back());
      else if (argument.placeholder == "SCENARIO" || argument.placeholder == "NAME")
        for (const ShippedScenario& scenario : shipped_scenarios())
          choices.emplace_back(scenario.name);
    }
    cases += fmt::format("        {}) choices='{}' ;;\n", command.name, join(choices, " "));
  }
  return fmt::format(
      "_crosstalk() {{\n    local choices='{}'\n    ((COMP_CWORD > 1)) && case ${{COMP_WORDS[1]}} "
      "in\n{}    esac\n"
      "    mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- "
      "\"${{COMP_WORDS[COMP_CWORD]}}\")\n}}\n"
      "complete -o default -F _crosstalk crosstalk\n",
      join(names, " "), cases);
}

}  // namespace crosstalk
