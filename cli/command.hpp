#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace crosstalk {

/// One argument of a command, and where its value goes. A name without a dash is positional.
struct Argument {
  std::string names;
  std::variant<bool*, std::string*, std::vector<std::string>*> target;
  std::string placeholder;
  std::string help;
  bool required = false;
};

/// A subcommand, described without the parser's library.
struct Subcommand {
  std::string name;
  std::string summary;
  std::string examples;
  std::vector<Argument> arguments;
  /// Owns what the arguments point to, and gives the exit status.
  std::function<int()> run;
};

inline constexpr const char* nic_help =
    "Interfaces, or RDMA ports as DEVICE[:PORT[:GID]], in the order of a host's ranks";

inline constexpr const char* control_nic_help =
    "The management interface for MPI's control traffic";

/// `typed` is the whole command line, for the record.
Subcommand run_command(const std::string& typed);
Subcommand accept_command(const std::string& typed);
Subcommand plan_command();
Subcommand report_command();
Subcommand doctor_command();
Subcommand compare_command();
Subcommand export_command();
Subcommand validate_command();
Subcommand scenarios_command();
Subcommand import_command();
Subcommand lab_command();
Subcommand fabric_command();

/// Reads the command line and runs the subcommand that it names.
int dispatch(const std::vector<std::string>& words);

}  // namespace crosstalk
