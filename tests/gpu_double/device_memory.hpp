#pragma once

#include <cstddef>
#include <optional>

namespace gpu_double {

/// A memory file of some process, by which any other can map it.
struct MemoryFile {
  int process = 0;
  int descriptor = -1;
  std::size_t size = 0;

  /// Its descriptor is -1 if there is no room.
  static MemoryFile create(std::size_t size);
  /// With a page more than its size, for the double's own use. Null if it is gone.
  [[nodiscard]] std::byte* map() const;
  void unmap(std::byte* bytes) const;
};

enum class Residence { device, imported, pinned };

/// One allocation, or one mapping of another process's.
struct Region {
  Residence residence = Residence::device;
  MemoryFile file;
  std::byte* address = nullptr;  ///< that the program was given
  std::byte* bytes = nullptr;    ///< where the double reads and writes it
};

/// Null if the file cannot be mapped.
void* add_region(Residence residence, const MemoryFile& file);
void remove_region(Residence residence, void* address);
std::optional<Region> region_of(const void* address);

/// Where the double finds `size` bytes that a kernel or a copy engine was given.
std::byte* resolve(const void* address, std::size_t size);

}  // namespace gpu_double
