#pragma once

#include "bench/memory/arena.hpp"

namespace crosstalk {

/// What one copy costs whatever its size, from a burst of tiny ones inside `buffer`.
Duration time_copy_launch(CopyQueue& queue, std::span<std::byte> buffer);

/// The capacity that the queue needs for that.
inline constexpr std::size_t copies_timed = 256;

}  // namespace crosstalk
