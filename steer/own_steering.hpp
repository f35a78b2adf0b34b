#pragma once

#include "steer/shared_table.hpp"

namespace crosstalk {

/// Puts the steering library before libibverbs for the libraries of this process. It must be called
/// before one of them first loads libibverbs by name.
SharedTable& load_steering_library();

/// While it lives, the QPs that libraries connect take these entries.
class OwnSteering {
 public:
  explicit OwnSteering(std::vector<SteeringEntry> entries);
  OwnSteering(const OwnSteering&) = delete;
  OwnSteering& operator=(const OwnSteering&) = delete;
  ~OwnSteering();

  [[nodiscard]] const SharedTable& table() const { return table_; }

 private:
  SharedTable& table_ = load_steering_library();
};

}  // namespace crosstalk
