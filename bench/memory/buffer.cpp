#include "bench/memory/buffer.hpp"

#include <sys/mman.h>

#include "core/error.hpp"

namespace crosstalk {

Buffer::Buffer(Bytes size, int file) : data_(nullptr, Unmap{size}) {
  if (size == 0) return;
  void* data = ::mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, file, 0);
  if (data == MAP_FAILED)
    throw InputError("cannot allocate {}: {}; use a smaller size, or raise `ulimit -v`",
                     format_size(size), errno_text());
  ::madvise(data, size, MADV_HUGEPAGE);
  data_.reset(static_cast<std::byte*>(data));
}

void Buffer::Unmap::operator()(std::byte* data) const noexcept { ::munmap(data, size); }

}  // namespace crosstalk
