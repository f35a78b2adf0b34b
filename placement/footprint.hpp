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

/// For many demands of one job, at a cost in their own sizes.
class FootprintCounter {
 public:
  /// The locations must outlive it.
  explicit FootprintCounter(const std::vector<Location>& locations);

  /// `job` has those locations.
  Footprint count(const PlacedDemand& job);

 private:
  void add(const Bundle& bundle, const std::vector<int>& sources);
  template <class Key>
  std::int64_t pairs_within(const Bundle& bundle, Key key);
  void add_to_ranks(const Bundle& bundle, const std::vector<int>& sources);
  /// Adds to a sum, of which `most` is the largest.
  void add_to(std::vector<Bytes>& sums, int index, Bytes bytes, Bytes& most);

  const std::vector<Location>& at_;
  std::vector<int> host_and_leaf_;  ///< equal for positions that share both
  std::vector<Bytes> sent_in_host_;
  std::vector<Bytes> received_in_host_;
  std::vector<Bytes> sent_by_nic_;
  std::vector<Bytes> received_by_nic_;
  std::vector<Bytes*> touched_;  ///< the sums that are not 0
  Tally tally_;
  Footprint footprint_;
};

Footprint footprint_of(const PlacedDemand& job);

}  // namespace crosstalk
