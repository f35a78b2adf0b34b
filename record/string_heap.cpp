#include "record/string_heap.hpp"

#include <array>
#include <boost/endian/conversion.hpp>
#include <string_view>

namespace crosstalk::hdf5 {

std::map<std::uint32_t, std::uint64_t> StringHeap::objects_at(std::uint64_t address) {
  // A collection and each of its objects begin with 8 bytes of their own, and then their size.
  constexpr std::uint64_t header_size = 16;
  std::array<unsigned char, header_size> header{};
  const auto read_header = [&](std::uint64_t offset) {
    file_.seekg(static_cast<std::streamoff>(base_ + address + offset));
    file_.read(reinterpret_cast<char*>(header.data()), header.size());
    return boost::endian::load_little_u64(&header[8]);
  };
  const std::uint64_t end = read_header(0);
  if (std::string_view(reinterpret_cast<char*>(header.data()), 4) != "GCOL") return {};
  std::map<std::uint32_t, std::uint64_t> sizes;
  for (std::uint64_t offset = header_size; offset + header_size <= end;) {
    const std::uint64_t size = read_header(offset);
    const std::uint16_t index = boost::endian::load_little_u16(header.data());
    if (!file_ || size > end - offset) return {};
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
