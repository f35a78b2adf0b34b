#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace crosstalk {

/// Finds the largest of the numbers that some ranks cast, without making any of them wait.
class AsyncMaxReduce {
 public:
  using Votes = std::array<std::int64_t, 2>;

  virtual ~AsyncMaxReduce() = default;

  /// Only once the previous round has its result.
  virtual void cast(Votes votes) = 0;
  /// The largest of each vote, once every rank has cast.
  virtual std::optional<Votes> result() = 0;
};

}  // namespace crosstalk
