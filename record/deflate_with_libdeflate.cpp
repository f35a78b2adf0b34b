#include <libdeflate.h>

#include <memory>

#include "record/deflate.hpp"

namespace crosstalk {

std::vector<std::byte> deflate_planes(std::span<const std::byte> bytes, std::size_t /*planes*/) {
  constexpr int level = 2;  // the fastest that finds the planes' ends by itself
  thread_local const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)>
      compressor(libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  thread_local std::vector<std::byte> room;
  room.resize(libdeflate_zlib_compress_bound(compressor.get(), bytes.size()));
  return {room.data(),
          room.data() + libdeflate_zlib_compress(compressor.get(), bytes.data(), bytes.size(),
                                                 room.data(), room.size())};
}

}  // namespace crosstalk
