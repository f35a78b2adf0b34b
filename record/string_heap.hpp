#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>

namespace crosstalk::hdf5 {

/// Checks the global heap, where a file's strings are, before HDF5 reads from it. That part has no
/// checksum and the library trusts it, so damage there can make it loop for ever or overrun a
/// buffer. See "Global Heap" in the HDF5 File Format Specification.
class StringHeap {
 public:
  /// How a dataset stores a string: its length, its collection's address, and its index there.
  static constexpr std::size_t reference_size = 16;

  /// `base` is the size of the file's user block, from whose end addresses count.
  StringHeap(int descriptor, std::uint64_t base) : descriptor_(descriptor), base_(base) {}

  /// Whether each reference is to an object of its length in a well-formed collection.
  [[nodiscard]] bool holds(std::span<const std::byte> references);

 private:
  /// The sizes of a collection's objects, by index. None if it is malformed.
  [[nodiscard]] std::map<std::uint32_t, std::uint64_t> objects_at(std::uint64_t address) const;

  int descriptor_;
  std::uint64_t base_;
  std::map<std::uint64_t, std::map<std::uint32_t, std::uint64_t>> collections_;
};

}  // namespace crosstalk::hdf5
