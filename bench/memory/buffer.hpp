#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "core/units.hpp"

namespace crosstalk {

/// Page-aligned host memory. A page takes no room until it is written.
class Buffer {
 public:
  /// Private memory, or else the start of `file`, shared with all who map it.
  explicit Buffer(Bytes size, int file = -1);

  [[nodiscard]] std::span<std::byte> bytes() const {
    return {data_.get(), data_.get_deleter().size};
  }

 private:
  struct Unmap {
    Bytes size;
    void operator()(std::byte* data) const noexcept;
  };
  std::unique_ptr<std::byte, Unmap> data_;
};

}  // namespace crosstalk
