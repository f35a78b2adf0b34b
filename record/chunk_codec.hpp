#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

// HDF5's shuffle and deflate filters, byte for byte as any HDF5 reads them. Its own run on one
// thread and through zlib, and take several times as long.
namespace crosstalk {

/// `width` is the size of a value: 1, 4 or 8.
std::vector<std::byte> pack_chunk(std::span<const std::byte> values, std::size_t width);

/// Fills `values` from the start of a chunk of `chunk_rows`. False if the chunk is damaged.
[[nodiscard]] bool unpack_chunk(std::span<const std::byte> packed, std::size_t width,
                                std::size_t chunk_rows, std::span<std::byte> values);

/// Goes on from `crc` over each text and its terminating zero.
std::uint32_t crc32_of(std::span<const std::string> texts, std::uint32_t crc);

}  // namespace crosstalk
