#include "bench/memory/host_arena.hpp"

#include <cstring>

#include "bench/fifo.hpp"
#include "bench/memory/shared_file.hpp"
#include "bench/wire.hpp"

namespace crosstalk {
namespace {

/// Copies a little at each call, so that the rank goes on feeding its NIC.
class HostCopyQueue final : public CopyQueue {
 public:
  explicit HostCopyQueue(std::size_t capacity) : copies_(capacity) {}

  void push(std::byte* to, const std::byte* from, Bytes size) override {
    copies_.push({to, from, size});
  }

  std::size_t advance() override {
    for (Bytes budget = 256 * kibibyte; !copies_.empty(); copies_.pop()) {
      Copy& copy = copies_.front();
      const Bytes size = std::min(copy.size, budget);
      if (size > 0) std::memcpy(copy.to, copy.from, size);
      copy = {copy.to + size, copy.from + size, copy.size - size};
      budget -= size;
      if (copy.size > 0) break;
    }
    return copies_.popped();
  }

 private:
  struct Copy {
    std::byte* to = nullptr;
    const std::byte* from = nullptr;
    Bytes size = 0;
  };
  Fifo<Copy> copies_;
};

}  // namespace

HostArena::HostArena(Bytes size, bool is_shared)
    : file_(is_shared ? create_huge_memory_file(size) : Descriptor()), has_huge_pages_(file_) {
  if (is_shared && !file_) file_ = create_memory_file(size);
  buffer_ = Buffer(is_shared ? handle_of(file_).size : size, file_.get());
}

void HostArena::fill(const Payload& payload, int rank, Bytes size) {
  payload.fill(bytes().first(size), rank);
}

std::optional<Bytes> HostArena::first_wrong_byte(const Payload& payload, const Outcome& outcome) {
  return payload.first_wrong_byte(bytes(), outcome);
}

void HostArena::add(Range sum, Bytes addend) {
  add_bytes(bytes().subspan(sum.offset, sum.size), bytes().data() + addend);
}

std::unique_ptr<CopyQueue> HostArena::make_copy_queue(std::size_t capacity) {
  return std::make_unique<HostCopyQueue>(capacity);
}

std::string HostArena::handle() const { return to_wire(handle_of(file_)); }

std::byte* HostArena::map(const std::string& handle) {
  auto found = mapped_.find(handle);
  if (found == mapped_.end()) {
    const auto file = from_wire<FileHandle>(handle);
    found = mapped_.try_emplace(handle, file.size, open_handle(file).get()).first;
  }
  return found->second.bytes().data();
}

}  // namespace crosstalk
