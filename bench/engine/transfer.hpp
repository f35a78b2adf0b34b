#pragma once

#include <optional>
#include <vector>

#include "core/units.hpp"

namespace crosstalk {

/// One rank's communication in one iteration, to be run again and again.
class Transfer {
 public:
  virtual ~Transfer() = default;

  /// `reduce` is whether to do the arithmetic as well as move the bytes.
  virtual void begin(bool reduce) = 0;
  /// True once it is done. While nothing moves, it may sleep for `patience`.
  virtual bool advance(Duration patience) = 0;
  /// The positions in the job whose messages it is waiting for.
  [[nodiscard]] virtual std::vector<int> awaited_peers() const = 0;
  /// How long the last one took, where a GPU timed it.
  [[nodiscard]] virtual std::optional<Duration> device_time() const { return std::nullopt; }
};

}  // namespace crosstalk
