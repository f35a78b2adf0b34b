#pragma once

#include <cstdint>

#include "bench/memory/descriptor_server.hpp"
#include "core/descriptor.hpp"
#include "core/units.hpp"

// Files with no name, which ranks of one host open through /proc, or else fetch from each other.
// Unlike /dev/shm they have no quota of their own, and a killed run leaves none behind.
namespace crosstalk {

/// How another process finds an open file. It is plain bytes.
struct FileHandle {
  std::int32_t process = 0;
  std::int32_t descriptor = 0;
  std::uint64_t inode = 0;
  Bytes size = 0;
  ServerAddress server;  ///< the owner's, if it runs one
};

Descriptor create_memory_file(Bytes size);
/// From the host's reserved huge pages, which a NIC translates with far fewer misses. None where it
/// has too few, or `size` is under one.
Descriptor create_huge_memory_file(Bytes size);
FileHandle handle_of(const Descriptor& file);
Descriptor open_handle(const FileHandle& handle);

/// Whether /proc shows that file to this process. It does not across user or PID namespaces.
bool opens_through_proc(const FileHandle& handle);
/// From now on, the files that this process gives handles of can also be fetched from it.
void serve_shared_files();

}  // namespace crosstalk
