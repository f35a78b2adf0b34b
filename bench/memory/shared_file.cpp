#include "bench/memory/shared_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <optional>

#include "core/error.hpp"

namespace crosstalk {
namespace {

std::optional<DescriptorServer> shared_file_server;

Descriptor open_through_proc(const FileHandle& handle) {
  const std::string path = fmt::format("/proc/{}/fd/{}", handle.process, handle.descriptor);
  struct stat status {};
  errno = ESRCH;  // in another PID namespace the number may be some other process's
  if (::stat(path.c_str(), &status) != 0 || status.st_ino != handle.inode) return {};
  return Descriptor(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
}

}  // namespace

Descriptor create_memory_file(Bytes size) {
  Descriptor file(::memfd_create("crosstalk", MFD_CLOEXEC));
  if (!file || ::ftruncate(file.get(), static_cast<off_t>(size)) != 0)
    throw InputError(
        "cannot make {} of shared memory: {}; check `ulimit -f` and `ulimit -n`, or use a smaller "
        "size",
        format_size(size), errno_text());
  return file;
}

Descriptor create_huge_memory_file(Bytes size) {
  constexpr int page_bits = 21;
  constexpr Bytes page = Bytes{1} << page_bits;
  if (size < page) return {};
  Descriptor file(
      ::memfd_create("crosstalk", MFD_CLOEXEC | MFD_HUGETLB | page_bits << MAP_HUGE_SHIFT));
  // Taken now, since a page that is refused when it is first touched is a SIGBUS.
  const auto whole_pages = static_cast<off_t>((size + page - 1) / page * page);
  return file && ::fallocate(file.get(), 0, 0, whole_pages) == 0 ? std::move(file) : Descriptor();
}

FileHandle handle_of(const Descriptor& file) {
  struct stat status {};
  ::fstat(file.get(), &status);
  if (shared_file_server) shared_file_server->offer(file.get(), status.st_ino);
  return {::getpid(), file.get(), status.st_ino, static_cast<Bytes>(status.st_size),
          shared_file_server ? shared_file_server->address() : ServerAddress()};
}

bool opens_through_proc(const FileHandle& handle) {
  return static_cast<bool>(open_through_proc(handle));
}

void serve_shared_files() { shared_file_server.emplace(); }

Descriptor open_handle(const FileHandle& handle) {
  Descriptor file = open_through_proc(handle);
  if (!file && handle.server.name != 0) file = fetch_descriptor(handle.server, handle.descriptor);
  if (!file)
    throw InputError(
        "cannot open the memory of another rank on this host: {}; run a host's ranks in one "
        "container, or use --set transport=mpi",
        errno_text());
  return file;
}

}  // namespace crosstalk
