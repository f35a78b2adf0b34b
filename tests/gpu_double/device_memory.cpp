#include "device_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <map>
#include <mutex>

#include "settings.hpp"

namespace gpu_double {
namespace {

constexpr std::size_t page_size = 4096;

std::mutex regions_mutex;
// Never destroyed, since streams may outlive `main`.
auto& regions = *new std::map<const void*, Region>;

std::size_t whole_pages(std::size_t size) { return (size + page_size - 1) / page_size * page_size; }

std::atomic<int>& importers_of(const Region& region) {
  return *reinterpret_cast<std::atomic<int>*>(region.bytes + whole_pages(region.file.size));
}

}  // namespace

MemoryFile MemoryFile::create(std::size_t size) {
  MemoryFile file{::getpid(), ::memfd_create("gpu-double", MFD_CLOEXEC), size};
  if (::ftruncate(file.descriptor, static_cast<off_t>(whole_pages(size) + page_size)) != 0)
    file.descriptor = -1;
  return file;
}

std::byte* MemoryFile::map() const {
  const std::string path = "/proc/" + std::to_string(process) + "/fd/" + std::to_string(descriptor);
  const int file = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  void* const bytes =
      ::mmap(nullptr, whole_pages(size) + page_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  ::close(file);
  return bytes != MAP_FAILED ? static_cast<std::byte*>(bytes) : nullptr;
}

void MemoryFile::unmap(std::byte* bytes) const { ::munmap(bytes, whole_pages(size) + page_size); }

void* add_region(Residence residence, const MemoryFile& file) {
  Region region{residence, file};
  region.address = region.bytes = file.map();
  if (region.bytes == nullptr) return nullptr;
  if (residence != Residence::pinned && setting("FAKE_GUARD") != 0)
    region.address = static_cast<std::byte*>(
        ::mmap(nullptr, file.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  if (residence == Residence::imported) ++importers_of(region);
  const std::scoped_lock lock(regions_mutex);
  regions[region.address] = region;
  return region.address;
}

void remove_region(Residence residence, void* address) {
  const std::scoped_lock lock(regions_mutex);
  const auto entry = regions.extract(address);
  if (entry.empty() || entry.mapped().residence != residence)
    misuse("memory is released twice, or by the wrong call");
  const Region& region = entry.mapped();
  if (residence == Residence::imported)
    --importers_of(region);
  else if (importers_of(region) > 0)
    misuse("cudaFree of memory that another process has not closed");
  else
    ::close(region.file.descriptor);
  if (region.address != region.bytes) ::munmap(region.address, region.file.size);
  region.file.unmap(region.bytes);
}

std::optional<Region> region_of(const void* address) {
  const std::scoped_lock lock(regions_mutex);
  const auto next = regions.upper_bound(address);
  if (next == regions.begin()) return std::nullopt;
  const Region& region = std::prev(next)->second;
  if (address >= region.address + region.file.size) return std::nullopt;
  return region;
}

std::byte* resolve(const void* address, std::size_t size) {
  const auto region = region_of(address);
  if (!region) misuse("the GPU is given memory that CUDA does not know");
  const std::size_t offset = static_cast<const std::byte*>(address) - region->address;
  if (offset + size > region->file.size) misuse("an access runs past its allocation");
  return region->bytes + offset;
}

}  // namespace gpu_double
