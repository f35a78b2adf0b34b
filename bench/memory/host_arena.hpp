#pragma once

#include <map>

#include "bench/memory/arena.hpp"
#include "bench/memory/buffer.hpp"

namespace crosstalk {

class HostArena : public Arena {
 public:
  /// Only shared memory has a `handle`; only private memory gets huge pages by default.
  HostArena(Bytes size, bool is_shared);

  [[nodiscard]] std::span<std::byte> bytes() const override { return buffer_.bytes(); }
  void fill(const Payload& payload, int rank, Bytes size) override;
  std::optional<Bytes> first_wrong_byte(const Payload& payload, const Outcome& outcome) override;
  void add(Range sum, Bytes addend) override;
  std::unique_ptr<CopyQueue> make_copy_queue(std::size_t capacity) override;
  [[nodiscard]] std::string handle() const override;
  std::byte* map(const std::string& handle) override;

 private:
  Descriptor file_;
  Buffer buffer_;
  std::map<std::string, Buffer> mapped_;
};

}  // namespace crosstalk
