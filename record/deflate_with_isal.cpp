#include <isa-l/igzip_lib.h>

#include <cstdint>
#include <cstring>
#include <memory>

#include "core/error.hpp"
#include "record/deflate.hpp"

namespace crosstalk {

std::vector<std::byte> deflate_planes(std::span<const std::byte> bytes, std::size_t planes) {
  thread_local const auto stream = std::make_unique<isal_zstream>();
  thread_local std::vector<std::uint8_t> tables(ISAL_DEF_LVL1_DEFAULT);
  thread_local std::vector<std::byte> room;
  if (room.size() < 2 * bytes.size()) room.resize(2 * bytes.size());
  isal_deflate_init(stream.get());
  stream->level = 1;
  stream->level_buf = tables.data();
  stream->level_buf_size = static_cast<std::uint32_t>(tables.size());
  stream->gzip_flag = IGZIP_ZLIB;
  stream->flush = SYNC_FLUSH;
  stream->next_out = reinterpret_cast<std::uint8_t*>(room.data());
  stream->avail_out = static_cast<std::uint32_t>(room.size());
  const std::size_t plane_size = bytes.size() / planes;
  const auto is_constant = [&](std::size_t plane) {
    const std::byte* first = &bytes[plane * plane_size];
    return std::memcmp(first, first + 1, plane_size - 1) == 0;
  };
  for (std::size_t plane = 0, end = 1; plane < planes; plane = end++) {
    // A code takes long to build, and a plane of one value does well with its neighbour's.
    if (end < planes && is_constant(plane)) ++end;
    while (end < planes && is_constant(end)) ++end;
    stream->next_in =
        reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(&bytes[plane * plane_size]));
    stream->avail_in = static_cast<std::uint32_t>((end - plane) * plane_size);
    stream->end_of_stream = end == planes ? 1 : 0;
    if (isal_deflate(stream.get()) != COMP_OK || stream->avail_out == 0)
      throw RunError("ISA-L cannot compress the record; build with -DCROSSTALK_ISAL=OFF");
  }
  return {room.data(), room.data() + stream->total_out};
}

}  // namespace crosstalk
