#pragma once

#include <string>
#include <vector>

#include "core/process.hpp"
#include "steer/host_table.hpp"

namespace crosstalk {

std::string steering_library_path();

/// The table that the steering library finds, in this process and in those that it starts.
class SharedTable {
 public:
  SharedTable();

  void write(std::vector<SteeringEntry> entries);
  /// The library then leaves every QP alone.
  void clear() noexcept;
  [[nodiscard]] SteeringTally tally() const;
  /// In the order of their ends, with the turns that they have had.
  [[nodiscard]] std::vector<SteeringEntry> entries() const;

 private:
  MemoryFile file_;
  std::size_t count_ = 0;
};

}  // namespace crosstalk
