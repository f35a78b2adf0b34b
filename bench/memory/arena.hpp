#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "bench/memory/payload.hpp"
#include "core/descriptor.hpp"

namespace crosstalk {

/// Copies that end in the order in which they were asked for, while the rank does other work.
class CopyQueue {
 public:
  virtual ~CopyQueue() = default;

  virtual void push(std::byte* to, const std::byte* from, Bytes size) = 0;
  /// Moves the copies on, and gives how many have ended since the queue was made.
  virtual std::size_t advance() = 0;
};

/// A rank's one buffer, in host or GPU memory, and all that is done to it other than by a NIC.
class Arena {
 public:
  virtual ~Arena() = default;

  [[nodiscard]] virtual std::span<std::byte> bytes() const = 0;
  /// What a NIC reads and writes: `bytes`, unless those are staged through a copy on the host.
  [[nodiscard]] virtual std::span<std::byte> exposed() const { return bytes(); }
  /// `exposed` as a dmabuf, where the GPU can give one.
  [[nodiscard]] virtual Descriptor export_dmabuf() const { return {}; }

  /// Whether it is shared, in the host's reserved huge pages. Nothing if it is not shared memory.
  [[nodiscard]] virtual std::optional<bool> shares_huge_pages() const { return std::nullopt; }

  virtual void fill(const Payload& payload, int rank, Bytes size) = 0;
  virtual std::optional<Bytes> first_wrong_byte(const Payload& payload, const Outcome& outcome) = 0;
  /// Adds the bytes at offset `addend` to `sum`.
  virtual void add(Range sum, Bytes addend) = 0;
  /// Holds up to `capacity` copies.
  virtual std::unique_ptr<CopyQueue> make_copy_queue(std::size_t capacity) = 0;

  /// What another rank of this host needs to `map` this buffer.
  [[nodiscard]] virtual std::string handle() const = 0;
  /// That rank's buffer, to copy into. It stays mapped.
  virtual std::byte* map(const std::string& handle) = 0;
  /// Every rank must have done this before any frees a buffer that is on a GPU.
  virtual void unmap_others() {}
};

}  // namespace crosstalk
