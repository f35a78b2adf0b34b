#pragma once

#include <map>

#include "bench/memory/arena.hpp"
#include "bench/memory/buffer.hpp"

namespace crosstalk {

class HostArena : public Arena {
 public:
  /// Only shared memory has a `handle`. It takes reserved huge pages where the host has them,
  /// since only private memory gets transparent ones by default.
  HostArena(Bytes size, bool is_shared);

  [[nodiscard]] std::span<std::byte> bytes() const override { return buffer_.bytes(); }
  [[nodiscard]] std::optional<bool> shares_huge_pages() const override {
    return file_ ? std::optional(has_huge_pages_) : std::nullopt;
  }
  void fill(const Payload& payload, int rank, Bytes size) override;
  std::optional<Bytes> first_wrong_byte(const Payload& payload, const Outcome& outcome) override;
  void add(Range sum, Bytes addend) override;
  std::unique_ptr<CopyQueue> make_copy_queue(std::size_t capacity) override;
  [[nodiscard]] std::string handle() const override;
  std::byte* map(const std::string& handle) override;

 private:
  Descriptor file_;
  bool has_huge_pages_;
  Buffer buffer_{0};
  std::map<std::string, Buffer> mapped_;
};

}  // namespace crosstalk
