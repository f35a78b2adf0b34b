// On the first rank, the call that STUCK_IN names never returns: the ethtool ioctl, as with a
// wedged driver, or each fsync from the third on, as when a file server has died.
#include <linux/sockios.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace {

void stick_in(std::string_view call) {
  const char* wanted = std::getenv("STUCK_IN");
  const char* rank = std::getenv("OMPI_COMM_WORLD_RANK");
  if (wanted == nullptr || call != wanted || rank == nullptr || *rank != '0') return;
  for (;;) ::pause();
}

}  // namespace

extern "C" int ioctl(int descriptor, unsigned long request, void* argument) {
  if (request == SIOCETHTOOL) stick_in("ethtool");
  return static_cast<int>(::syscall(SYS_ioctl, descriptor, request, argument));
}

extern "C" int fsync(int fd) {
  static int calls = 0;
  if (++calls >= 3) stick_in("fsync");
  return static_cast<int>(::syscall(SYS_fsync, fd));
}
