#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/units.hpp"

namespace crosstalk {

/// One cable of a bond, at one moment.
struct BondMember {
  std::string interface;
  bool is_down = false;
  bool is_standby = false;  ///< of an active-backup bond, so it is idle by design
  std::optional<Rate> rate;
  // On the wire, where the driver counts them:
  std::optional<std::int64_t> bytes_in;
  std::optional<std::int64_t> bytes_out;

  void serialize(auto& archive) {
    archive(interface, is_down, is_standby, rate, bytes_in, bytes_out);
  }
};

}  // namespace crosstalk
