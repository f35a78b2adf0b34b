#pragma once

#include <cstdint>

#include "placement/placed_demand.hpp"

namespace crosstalk {

/// The ordered rank pairs whose traffic leaves a unit, and their payload in one iteration.
struct Crossing {
  std::int64_t hops = 0;
  Bytes bytes = 0;
};

/// What a job's traffic comes to where it is placed. It needs no routes.
struct Footprint {
  Crossing host;
  Crossing leaf;  ///< traffic inside a host leaves no leaf, though its NICs are on several
  Crossing pod;
  Bytes busiest_in_host = 0;    ///< the most that a rank sends to its own host, or receives from it
  Bytes busiest_nic = 0;        ///< the most that a NIC sends
  Bytes busiest_direction = 0;  ///< the most that a NIC sends, or receives
  Bytes forwarded = 0;          ///< all that changes rails inside a host
  int nics_loaded = 0;          ///< those that send payload
};

Footprint footprint_of(const PlacedDemand& job);

}  // namespace crosstalk
