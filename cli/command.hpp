#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "bench/bootstrap/same_arguments.hpp"

namespace crosstalk {

/// One argument of a command, and where its value goes. A name without a dash is positional.
struct Argument {
  std::string names;
  std::variant<bool*, std::string*, std::vector<std::string>*> target;
  std::string placeholder;
  std::string help;
  bool required = false;
  bool may_differ = false;  ///< between the ranks of a launch
};

/// A subcommand, described without the parser's library.
struct Subcommand {
  std::string name;
  std::string summary;
  std::string examples;
  std::vector<Argument> arguments;
  /// Owns what the arguments point to, and gives the exit status.
  std::function<int()> run;
  /// Where a command that is launched wants the arguments that its ranks must share.
  LaunchArguments* shared = nullptr;
};

inline Argument nic_argument(std::string* target) {
  return {
      .names = "--nic",
      .target = target,
      .placeholder = "LIST",
      .help = "Interfaces, or RDMA ports as DEVICE[:PORT[:GID]], in the order of a host's ranks",
      .may_differ = true};
}

inline Argument control_nic_argument(std::string* target) {
  return {.names = "--control-nic",
          .target = target,
          .placeholder = "INTERFACE",
          .help = "The management interface for control traffic, or auto for the default route's",
          .may_differ = true};
}

/// `typed` is the whole command line, for the record.
Subcommand run_command(const std::string& typed);
Subcommand accept_command(const std::string& typed);
Subcommand watch_command(const std::string& typed);
Subcommand plan_command();
Subcommand report_command();
Subcommand doctor_command();
Subcommand compare_command();
Subcommand export_command();
Subcommand validate_command();
Subcommand scenarios_command();
Subcommand import_command();
Subcommand steer_command();
Subcommand lab_command();
Subcommand fabric_command();

/// Reads the command line and runs the subcommand that it names.
int dispatch(const std::vector<std::string>& words);

}  // namespace crosstalk
