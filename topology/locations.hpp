#pragma once

#include <span>
#include <vector>

namespace crosstalk {

struct Fabric;

/// Where one rank sits. Without a fabric, all ranks are in leaf, rack and pod 0.
struct Location {
  int host = 0;  ///< among the launched hosts
  int rail = 0;
  int nic = 0;   ///< the fabric's number, or else one that rises host by host
  int leaf = 0;  ///< of its NIC
  int rack = 0;  ///< the hosts that share leaves: one leaf's on a fat-tree, a segment with rails
  int pod = 0;
};

/// `nic_of_rank` holds the fabric's NICs. Without a fabric it only says which ranks of a host
/// share one, and if it is empty none do.
std::vector<Location> locate_ranks(const Fabric* fabric, std::span<const int> host_of_rank,
                                   std::span<const int> nic_of_rank);

/// The locations of `ranks`, in their order.
std::vector<Location> locations_of(std::span<const int> ranks, std::span<const Location> all);

/// How many different hosts, racks or the like there are among `locations`.
int count_distinct(std::span<const Location> locations, int Location::*unit);

/// The runs of neighbouring `locations` that are in one host, rack or pod, as indices.
std::vector<std::vector<int>> group_by(std::span<const int> indices,
                                       std::span<const Location> locations, int Location::*unit);

}  // namespace crosstalk
