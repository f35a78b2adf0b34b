#include "core/process.hpp"

#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

namespace fs = std::filesystem;

sigset_t supervised_signals() {
  sigset_t signals{};
  ::sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2})
    ::sigaddset(&signals, signal);
  return signals;
}

bool is_program(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0;
}

}  // namespace

MemoryFile::MemoryFile() : file_(::memfd_create("crosstalk", MFD_CLOEXEC)) {}

fs::path MemoryFile::path() const {
  return fmt::format("/proc/{}/fd/{}", fs::read_symlink("/proc/self").string(), file_.get());
}

fs::path find_own_library(const fs::path& program, std::string_view name) {
  const fs::path installed = program.parent_path() / CROSSTALK_LIBRARY_FOLDER / name;
  for (const fs::path& path : {program.parent_path() / name, installed})
    if (fs::exists(path)) return path.lexically_normal();
  throw RunError(
      "{} is missing; it is built and installed with the program, where there is rdma-core "
      "(libibverbs-dev)",
      installed.lexically_normal().string());
}

fs::path find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return is_program(name) ? fs::path(name) : fs::path();
  const std::string folders =
      environment_value("PATH").value_or("/usr/bin:/bin") + ":/usr/sbin:/sbin";
  for (const auto folder : split(folders, ':'))
    if (is_program(fs::path(folder) / name)) return fs::path(folder) / name;
  return {};
}

void become(const Command& command) {
  Command arguments = command;
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  release_signals();
  ::execv(find_program(command.front()).c_str(), pointers.data());
  fmt::print(stderr, "crosstalk: error: cannot run {}: {}\n", command.front(), errno_text());
  ::_exit(static_cast<int>(ExitStatus::run_failed));
}

void run_tool(const Command& command, const std::string& input) {
  const MemoryFile script;
  const MemoryFile output;
  const pid_t child = write_system_file(script.path(), input) ? ::fork() : -1;
  if (child < 0) throw RunError("cannot start {}: {}", command.front(), errno_text());
  if (child == 0) {
    ::dup2(script.descriptor(), STDIN_FILENO);
    ::dup2(output.descriptor(), STDOUT_FILENO);
    ::dup2(output.descriptor(), STDERR_FILENO);
    become(command);
  }
  int status = 0;
  if (::waitpid(child, &status, 0) < 0 || status != 0)
    throw RunError("{} failed: {}", command.front(), read_system_file(output.path()).value_or(""));
}

void hold_signals() {
  // Were it ignored, as a caller may leave it, children would vanish without being waited for.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  const sigset_t signals = supervised_signals();
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);
}

void release_signals() {
  const sigset_t signals = supervised_signals();
  ::sigprocmask(SIG_UNBLOCK, &signals, nullptr);
}

int supervise(pid_t child) {
  const sigset_t signals = supervised_signals();
  while (true) {
    int status = 0;
    for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;)
      if (ended == child) return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    siginfo_t origin{};
    const int signal = ::sigwaitinfo(&signals, &origin);
    // The terminal's own signals have already reached the whole process group.
    if (signal > 0 && signal != SIGCHLD && origin.si_code != SI_KERNEL) ::kill(child, signal);
  }
}

}  // namespace crosstalk
