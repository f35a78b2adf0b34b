#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace crosstalk {

/// One zlib stream of `planes` equal parts, each of which is best given a code of its own. ISA-L
/// makes it five times as fast as libdeflate, which is for builds that lack it.
std::vector<std::byte> deflate_planes(std::span<const std::byte> bytes, std::size_t planes);

}  // namespace crosstalk
