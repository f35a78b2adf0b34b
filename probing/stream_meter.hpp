#pragma once

#include <cstdint>
#include <optional>

#include "core/units.hpp"

namespace crosstalk {

/// A stream's rate, from the times at which its receiver saw messages of one size.
class StreamMeter {
 public:
  explicit StreamMeter(Duration window) : window_(window) {}

  /// `time` is from the window's opening. A message outside the window is not counted.
  void count_message(Duration time);
  /// Nothing if none was seen.
  [[nodiscard]] std::optional<double> messages_per_second() const;

 private:
  Duration window_;
  Duration first_{0};
  Duration timed_from_{0};
  Duration last_{0};
  std::int64_t messages_ = 0;
  std::int64_t timed_messages_ = 0;  ///< those after `timed_from_`
};

}  // namespace crosstalk
