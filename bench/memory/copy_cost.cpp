#include "bench/memory/copy_cost.hpp"

#include "bench/time.hpp"

namespace crosstalk {

Duration time_copy_launch(CopyQueue& queue, std::span<std::byte> buffer) {
  constexpr std::size_t bursts = 5;
  const Bytes size = std::min<Bytes>(buffer.size() / 2, 256);
  Duration shortest = Duration::max();
  for (std::size_t burst = 1; burst <= bursts; ++burst) {
    const Time began = now();
    for (std::size_t copy = 0; copy < copies_timed; ++copy)
      queue.push(buffer.data() + size, buffer.data(), size);
    while (queue.advance() < burst * copies_timed) {
    }
    shortest = std::min(shortest, now() - began);
  }
  return shortest / copies_timed;
}

}  // namespace crosstalk
