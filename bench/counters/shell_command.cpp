#include "bench/counters/shell_command.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "bench/time.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/process.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr Bytes largest_output = 64 * mebibyte;

bool is_overfull(const MemoryFile& file) {
  struct stat status {};
  return ::fstat(file.descriptor(), &status) == 0 &&
         static_cast<Bytes>(status.st_size) > largest_output;
}

/// Not fork(), which is unsafe in a process that has registered memory with an RDMA device.
pid_t spawn(std::string command, const MemoryFile& output, const MemoryFile& errors) {
  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_adddup2(&files, output.descriptor(), STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&files, errors.descriptor(), STDERR_FILENO);
#if __GLIBC_PREREQ(2, 34)
  // An ssh master that stays behind must not hold MPI's sockets open.
  ::posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
#endif
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::string shell = "/bin/sh";
  std::string flag = "-c";
  const std::array<char*, 4> arguments{shell.data(), flag.data(), command.data(), nullptr};
  pid_t child = 0;
  const int error =
      ::posix_spawn(&child, shell.c_str(), &files, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw InputError("cannot start /bin/sh: {}", errno_text(error));
  return child;
}

std::string last_words(const MemoryFile& errors) {
  constexpr std::size_t longest = 200;
  const std::string text = read_system_file(errors.path()).value_or("");
  return text.empty() ? "" : fmt::format(": {}", split(text, '\n').back().substr(0, longest));
}

}  // namespace

std::string output_of_command(const std::string& command, Duration time_limit) {
  const MemoryFile output;
  const MemoryFile errors;
  if (output.descriptor() < 0 || errors.descriptor() < 0)
    throw InputError("cannot keep its output: {}", errno_text());
  const Time deadline = now() + time_limit;
  const pid_t child = spawn(command, output, errors);
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    const bool is_flooded = is_overfull(output) || is_overfull(errors);
    if (is_flooded || now() > deadline) {
      ::kill(-child, SIGKILL);
      ::waitpid(child, &status, 0);
      if (is_flooded)
        throw InputError("the command printed more than {}; have it print the counters once",
                         format_size(largest_output));
      throw InputError(
          "the command did not end in {}; it must print the counters once and ask for nothing, "
          "and a longer --switch-interval gives it longer",
          format_seconds(seconds(time_limit)));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  if (WIFSIGNALED(status))
    throw InputError("the command was killed by signal {}{}", WTERMSIG(status), last_words(errors));
  // ibqueryerrors ends with 1 where it has found errors.
  const bool has_found_errors =
      WEXITSTATUS(status) == 1 &&
      read_system_file(output.path()).value_or("").find("## Summary:") != std::string::npos;
  if (status != 0 && !has_found_errors)
    throw InputError("the command ended with status {}{}", WEXITSTATUS(status), last_words(errors));
  try {
    return read_text_file(output.path());
  } catch (const InputError&) {
    throw InputError("the command's output is not text; have it print CSV or Prometheus text");
  }
}

}  // namespace crosstalk
