#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "core/descriptor.hpp"

namespace crosstalk {

using Command = std::vector<std::string>;

/// A file in memory, which unlike a pipe never fills, and which no kill leaves behind.
class MemoryFile {
 public:
  MemoryFile();

  [[nodiscard]] int descriptor() const { return file_.get(); }
  /// By which this user's other processes can open it too.
  [[nodiscard]] std::filesystem::path path() const;

 private:
  Descriptor file_;
};

/// One that is preloaded into other programs: beside `program`, or where that is installed.
std::filesystem::path find_own_library(const std::filesystem::path& program, std::string_view name);

/// Looks in PATH, and in the sbin folders that ordinary users' PATH leaves out. Empty if absent.
std::filesystem::path find_program(const std::string& name);

/// Replaces this process. If that fails, it says why and exits.
[[noreturn]] void become(const Command& command);

/// Runs a tool to its end with `input` on its standard input. A failure carries what it printed.
void run_tool(const Command& command, const std::string& input);

/// Holds back the signals that `supervise` handles. Call it before starting the child.
void hold_signals();
void release_signals();

/// Waits for `child`, passing on requests to stop or to checkpoint, and reaping orphans. Gives its
/// status as a shell would: 128 plus the signal's number if one killed it.
int supervise(pid_t child);

}  // namespace crosstalk
