#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace crosstalk {

using Command = std::vector<std::string>;

/// Looks in PATH, and in the sbin folders that ordinary users' PATH leaves out. Empty if absent.
std::filesystem::path find_program(const std::string& name);

/// Replaces this process. If that fails, it says why and exits.
[[noreturn]] void become(const Command& command);

/// Runs a tool to its end with `input` on its standard input. A failure carries what it printed.
void run_tool(const Command& command, const std::string& input);

/// Forks a process that ends with the lab. If it fails sooner it ends the lab, whose figures would
/// be wrong.
void start_helper(const std::function<void()>& body);

/// Holds back the signals that `supervise` handles. Call it before starting the child.
void hold_signals();
void release_signals();

/// Waits for `child`, passing on requests to stop and reaping orphans. Gives its status as a shell
/// would: 128 plus the signal's number if one killed it.
int supervise(pid_t child);

}  // namespace crosstalk
