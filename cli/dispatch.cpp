#include <CLI/CLI.hpp>
#include <cstdio>

#include <filesystem>
#include "bench/bootstrap/launch.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/self_description.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "lab/launch/lab.hpp"

namespace crosstalk {
namespace {

/// The words as a shell would need them.
std::string as_typed(std::vector<std::string> words) {
  words.front() = std::filesystem::path(words.front()).filename().string();
  for (std::string& word : words) {
    if (!word.empty() && word.find_first_of(" \t\n\"'\\$`!*?[](){}<>|&;#~") == std::string::npos)
      continue;
    std::string quoted = "'";
    for (const char letter : word) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
    word = quoted + '\'';
  }
  return join(words, " ");
}

void declare(CLI::App& parser, const Argument& argument) {
  const auto add = [&]<class Value>(Value* target) {
    if constexpr (std::is_same_v<Value, bool>) {
      parser.add_flag(argument.names, *target, argument.help);
    } else {
      auto* option = parser.add_option(argument.names, *target, argument.help);
      option->type_name(argument.placeholder)->required(argument.required);
      // One value each time it is given, or a repeatable flag would swallow the scenario's name.
      if (argument.names.starts_with('-')) option->allow_extra_args(false);
      // So that a flag after a batch script's name wins over the script's own.
      if (argument.names.starts_with('-') && std::is_same_v<Value, std::string>)
        option->take_last();
    }
  };
  std::visit(add, argument.target);
}

/// The parser would only say that it was not expected.
void refuse_unknown_flags(const std::vector<std::string>& words, const Subcommand& command) {
  std::vector<std::string> flags{"--help"};
  for (const Argument& argument : command.arguments)
    for (const auto name : split(argument.names, ','))
      if (name.starts_with("--")) flags.emplace_back(name);
  for (const std::string& word : words) {
    if (word == "--") return;
    if (const std::string flag = word.substr(0, word.find('='));
        flag.starts_with("--") && std::ranges::count(flags, flag) == 0)
      refuse_unknown("flag", flag, flags);
  }
}

/// Null when help or the version was asked for, and has been printed.
const Subcommand* parse(const std::vector<std::string>& words,
                        const std::vector<Subcommand>& commands) {
  if (words.size() > 1 && !words[1].starts_with('-')) find_named(commands, "command", words[1]);
  CLI::App app(program_summary, "crosstalk");
  app.set_version_flag("--version",
                       "crosstalk " CROSSTALK_VERSION "\nbuilt with: " CROSSTALK_BUILT_IN);
  app.require_subcommand(1);
  app.footer(
      "Example:\n  mpirun -np 8 crosstalk run interference -o run.h5\n"
      "  crosstalk report run.h5 --html run.html");
  for (const Subcommand& command : commands) {
    CLI::App* parser = app.add_subcommand(command.name, command.summary);
    parser->footer(command.examples);
    for (const Argument& argument : command.arguments) declare(*parser, argument);
  }
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend() - 1));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    const auto given = app.get_subcommands();
    std::string cause = error.what();
    try {
      if (!given.empty())
        refuse_unknown_flags(words, find_named(commands, "command", given.front()->get_name()));
    } catch (const InputError& unknown) {
      cause = unknown.what();
    }
    throw InputError("{}{} `crosstalk {}--help`", cause, cause.ends_with('?') ? " See" : "; see",
                     given.empty() ? "" : given.front()->get_name() + ' ');
  }
  return &find_named(commands, "command", app.get_subcommands().front()->get_name());
}

/// As they were parsed, so that their order and spelling do not count.
LaunchArguments shared_arguments(const Subcommand& command) {
  LaunchArguments shared{{"the command", {command.name}}};
  for (const Argument& argument : command.arguments) {
    if (argument.may_differ) continue;
    const std::string name(split(argument.names, ',').back());
    const auto add = [&]<class Value>(const Value* given) {
      if (*given == Value()) return;
      if constexpr (std::is_same_v<Value, bool>)
        shared[name] = {};
      else
        shared[name] = {*given};
    };
    std::visit(add, argument.target);
  }
  return shared;
}

}  // namespace

int dispatch(const std::vector<std::string>& words) {
  if (words.size() > 3 && words[1] == lab_agent_command)
    enter_lab_host(words[2], {words.begin() + 3, words.end()});
  std::vector<Subcommand> commands{run_command(as_typed(words)),
                                   accept_command(as_typed(words)),
                                   doctor_command(),
                                   plan_command(),
                                   fabric_command(),
                                   report_command(),
                                   compare_command(),
                                   import_command(),
                                   export_command(),
                                   validate_command(),
                                   scenarios_command(),
                                   watch_command(as_typed(words)),
                                   steer_command(),
                                   lab_command()};
  for (Subcommand& command : commands)
    command.arguments.push_back({.names = "--verbose",
                                 .target = &is_verbose,
                                 .help = "Log each step and decision on standard error",
                                 .may_differ = true});
  if (words.size() == 2 && (words[1] == "--man-page" || words[1] == "--bash-completion")) {
    print_result(words[1] == "--man-page" ? man_page(commands) : bash_completion(commands));
    return 0;
  }
  const Subcommand* command = nullptr;
  try {
    command = parse(words, commands);
  } catch (const InputError& error) {
    if (!is_launched()) throw;
    // Every rank has the same complaint, and one should make it.
    return static_cast<int>(
        run_as_rank([&](const Communicator& world) { all_or_none(world, [&] { throw error; }); }));
  }
  if (command == nullptr) return 0;
  if (command->shared != nullptr) *command->shared = shared_arguments(*command);
  return command->run();
}

}  // namespace crosstalk
