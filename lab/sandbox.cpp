#include "lab/sandbox.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "core/descriptor.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/process.hpp"

namespace crosstalk {
namespace {

constexpr unsigned long harmless = MS_NOSUID | MS_NODEV;

[[noreturn]] void refuse_without_namespaces(std::string_view what) {
  throw RunError(
      "the lab needs user namespaces, and this machine refuses them ({}: {}). Run it as "
      "root, or allow them: kernel.apparmor_restrict_unprivileged_userns=0 on Ubuntu, "
      "user.max_user_namespaces above 0 elsewhere, --privileged in Docker",
      what, errno_text());
}

void enter_namespaces() {
  constexpr int kinds = CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWIPC;
  const uid_t user = ::geteuid();
  const gid_t group = ::getegid();
  // Root needs no user namespace, and in one could no longer write to other users' folders.
  if (user == 0 && ::unshare(kinds) == 0) return;
  if (::unshare(CLONE_NEWUSER) != 0) refuse_without_namespaces("unshare");
  if (!write_system_file("/proc/self/setgroups", "deny") ||
      !write_system_file("/proc/self/uid_map", fmt::format("0 {} 1", user)) ||
      !write_system_file("/proc/self/gid_map", fmt::format("0 {} 1", group)))
    refuse_without_namespaces("mapping the user");
  if (::unshare(kinds) != 0) refuse_without_namespaces("unshare");
}

void mount_private_folders() {
  if (::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
      ::mount("proc", "/proc", "proc", harmless | MS_NOEXEC, nullptr) != 0)
    refuse_without_namespaces("mount");
  require_call(::mount("lab", "/run", "tmpfs", harmless, nullptr) == 0, "mount /run");
  std::filesystem::create_directory(lab_folder);
  require_call(::mount("lab", lab_folder.c_str(), "tmpfs", harmless, nullptr) == 0,
               "mount its folder");
  // An output sent to /run must fail, rather than vanish with the lab.
  require_call(::mount(nullptr, "/run", nullptr, MS_REMOUNT | MS_RDONLY | harmless, nullptr) == 0,
               "protect /run");
}

/// `lifeline` hangs up if the parent died before its death could be signalled.
int run_as_first_process(const Descriptor& lifeline, const std::function<int()>& body) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  pollfd parent{lifeline.get(), 0, 0};
  if (::poll(&parent, 1, 0) != 0) return static_cast<int>(ExitStatus::run_failed);
  try {
    mount_private_folders();
    return body();
  } catch (const std::exception& failure) {
    fmt::print(stderr, "crosstalk: error: {}\n", failure.what());
    return static_cast<int>(status_of(failure));
  }
}

}  // namespace

void require_call(bool succeeded, std::string_view what) {
  if (!succeeded) throw RunError("the lab cannot {}: {}", what, errno_text());
}

int run_sandboxed(const std::function<int()>& body) {
  enter_namespaces();
  std::array<int, 2> ends{};
  require_call(::pipe2(ends.data(), O_CLOEXEC) == 0, "make a pipe");
  const Descriptor lifeline(ends[0]);
  Descriptor parents_end(ends[1]);
  hold_signals();
  const pid_t child = ::fork();
  require_call(child >= 0, "start its first process");
  if (child > 0) return supervise(child);
  parents_end = Descriptor();
  ::_exit(run_as_first_process(lifeline, body));
}

void cover_file(const std::filesystem::path& target, const std::string& contents) {
  const std::filesystem::path own = lab_folder / target.filename();
  require_call(write_system_file(own, contents) &&
                   ::mount(own.c_str(), target.c_str(), nullptr, MS_BIND, nullptr) == 0,
               "bind-mount over " + target.string());
}

bool take_identity(const std::string& host) {
  require_call(
      ::unshare(CLONE_NEWUTS | CLONE_NEWNS) == 0 && ::sethostname(host.data(), host.size()) == 0,
      "set the host name " + host);
  return ::mount("sysfs", "/sys", "sysfs", harmless | MS_NOEXEC | MS_RDONLY, nullptr) == 0;
}

}  // namespace crosstalk
