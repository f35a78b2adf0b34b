#include "record/string_heap.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <cstring>
#include <utility>

namespace crosstalk::hdf5 {

std::map<std::uint32_t, std::uint64_t> StringHeap::objects_at(std::uint64_t address) const {
  // A collection and each of its objects begin with 8 bytes of their own, and then their size.
  constexpr std::uint64_t header_size = 16;
  // Headers are read through a window, so that a damaged size cannot ask for much memory.
  std::array<unsigned char, 4096> window{};
  std::uint64_t window_start = 0;
  std::uint64_t window_end = 0;
  const auto header_at = [&](std::uint64_t offset) -> const unsigned char* {
    if (offset + header_size > window_end) {
      const ssize_t got = ::pread(descriptor_, window.data(), window.size(),
                                  static_cast<off_t>(base_ + address + offset));
      if (std::cmp_less(got, header_size)) return nullptr;
      window_start = offset;
      window_end = offset + got;
    }
    return &window.at(offset - window_start);
  };
  const unsigned char* header = header_at(0);
  if (header == nullptr || std::memcmp(header, "GCOL", 4) != 0) return {};
  const std::uint64_t end = boost::endian::load_little_u64(header + 8);
  std::map<std::uint32_t, std::uint64_t> sizes;
  for (std::uint64_t offset = header_size; offset + header_size <= end;) {
    header = header_at(offset);
    if (header == nullptr) return {};
    const std::uint16_t index = boost::endian::load_little_u16(header);
    const std::uint64_t size = boost::endian::load_little_u64(header + 8);
    if (size > std::min<std::uint64_t>(end - offset, INT64_MAX)) return {};
    // Object 0 is the free space at the end, and its size includes its header.
    if (index == 0) return size == end - offset ? sizes : decltype(sizes){};
    offset += header_size + (size + 7) / 8 * 8;
    if (offset > end || !sizes.emplace(index, size).second) return {};
  }
  return sizes;
}

bool StringHeap::holds(std::span<const std::byte> references) {
  for (; references.size() >= reference_size; references = references.subspan(reference_size)) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(references.data());
    const std::uint64_t address = boost::endian::load_little_u64(bytes + 4);
    if (address == 0) continue;  // a null string
    const auto [collection, is_new] = collections_.try_emplace(address);
    if (is_new) collection->second = objects_at(address);
    const auto object = collection->second.find(boost::endian::load_little_u32(bytes + 12));
    if (object == collection->second.end() ||
        object->second != boost::endian::load_little_u32(bytes))
      return false;
  }
  return true;
}

}  // namespace crosstalk::hdf5
