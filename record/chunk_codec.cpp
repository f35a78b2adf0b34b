#include "record/chunk_codec.hpp"

#include <libdeflate.h>

#include <cstring>
#include <memory>

#include "core/vectorised.hpp"
#include "record/deflate.hpp"

namespace crosstalk {
namespace {

// A shuffled chunk has a plane for each byte of a value: all first bytes, then all second ones.

template <std::size_t width>
[[gnu::always_inline]] inline void to_planes(const std::byte* __restrict values,
                                             std::byte* __restrict planes, std::size_t rows) {
  for (std::size_t plane = 0; plane < width; ++plane)
    for (std::size_t row = 0; row < rows; ++row)
      planes[plane * rows + row] = values[row * width + plane];
}

template <std::size_t width>
[[gnu::always_inline]] inline void from_planes(const std::byte* __restrict planes,
                                               std::size_t plane_size, std::byte* __restrict values,
                                               std::size_t rows) {
  for (std::size_t row = 0; row < rows; ++row)
    for (std::size_t plane = 0; plane < width; ++plane)
      values[row * width + plane] = planes[plane * plane_size + row];
}

CROSSTALK_VECTORISED void shuffle_bytes(std::span<const std::byte> values, std::size_t width,
                                        std::byte* planes) {
  if (width == 8)
    to_planes<8>(values.data(), planes, values.size() / 8);
  else if (width == 4)
    to_planes<4>(values.data(), planes, values.size() / 4);
  else
    std::memcpy(planes, values.data(), values.size());
}

CROSSTALK_VECTORISED void unshuffle_bytes(const std::byte* planes, std::size_t plane_size,
                                          std::size_t width, std::span<std::byte> values) {
  if (width == 8)
    from_planes<8>(planes, plane_size, values.data(), values.size() / 8);
  else if (width == 4)
    from_planes<4>(planes, plane_size, values.data(), values.size() / 4);
  else
    std::memcpy(values.data(), planes, values.size());
}

std::byte* scratch(std::size_t size) {
  thread_local std::vector<std::byte> bytes;
  if (bytes.size() < size) bytes.resize(size);
  return bytes.data();
}

}  // namespace

std::vector<std::byte> pack_chunk(std::span<const std::byte> values, std::size_t width) {
  std::byte* const planes = scratch(values.size());
  shuffle_bytes(values, width, planes);
  return deflate_planes({planes, values.size()}, width);
}

bool unpack_chunk(std::span<const std::byte> packed, std::size_t width, std::size_t chunk_rows,
                  std::span<std::byte> values) {
  thread_local const std::unique_ptr<libdeflate_decompressor,
                                     decltype(&libdeflate_free_decompressor)>
      decompressor(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  std::byte* const planes = scratch(chunk_rows * width);
  if (libdeflate_zlib_decompress(decompressor.get(), packed.data(), packed.size(), planes,
                                 chunk_rows * width, nullptr) != LIBDEFLATE_SUCCESS)
    return false;
  unshuffle_bytes(planes, chunk_rows, width, values);
  return true;
}

std::uint32_t crc32_of(std::span<const std::string> texts, std::uint32_t crc) {
  for (const std::string& text : texts)
    crc = libdeflate_crc32(crc, text.c_str(), std::strlen(text.c_str()) + 1);
  return crc;
}

}  // namespace crosstalk
