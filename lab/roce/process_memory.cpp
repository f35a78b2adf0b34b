#include "lab/roce/process_memory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "core/descriptor.hpp"
#include "core/error.hpp"
#include "lab/sandbox.hpp"

namespace crosstalk::roce {

bool ProcessMemory::read(std::uint64_t address, std::span<std::uint8_t> into) {
  const iovec here{into.data(), into.size()};
  const iovec there{reinterpret_cast<void*>(address), into.size()};
  return ::process_vm_readv(process_, &here, 1, &there, 1, 0) == std::ssize(into);
}

bool ProcessMemory::write(std::uint64_t address, std::span<const std::uint8_t> from) {
  const iovec here{const_cast<std::uint8_t*>(from.data()), from.size()};
  const iovec there{reinterpret_cast<void*>(address), from.size()};
  return ::process_vm_writev(process_, &here, 1, &there, 1, 0) == std::ssize(from);
}

void ProcessMemory::signal(int pipe, Event event) {
  const std::string path = fmt::format("/proc/{}/fd/{}", process_, pipe);
  const Descriptor opened(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  std::ignore = ::write(opened.get(), &event, sizeof event);
}

void require_process_access() {
  std::array<std::uint8_t, 1> byte{};
  // A child tries its parent, since some policies allow a process only its descendants.
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child == 0)
    ::_exit(ProcessMemory(parent).read(reinterpret_cast<std::uintptr_t>(&byte), byte) ? 0 : errno);
  int status = 0;
  require_call(child > 0 && ::waitpid(child, &status, 0) == child, "start a process");
  if (status != 0)
    throw RunError(
        "--rdma needs access to the ranks' memory, and this machine refuses that "
        "(process_vm_readv: {}); set kernel.yama.ptrace_scope to 2 or less, or in Docker use "
        "--privileged",
        errno_text(WIFEXITED(status) ? WEXITSTATUS(status) : EPERM));
}

}  // namespace crosstalk::roce
