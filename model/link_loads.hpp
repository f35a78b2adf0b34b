#pragma once

#include <map>
#include <vector>

#include "placement/placed_demand.hpp"
#include "topology/fabric_routes.hpp"

namespace crosstalk {

/// A job's payload on one direction of one link, in one iteration.
struct LinkLoad {
  LinkDirection direction;
  double bytes = 0;
  Bytes largest_pair = 0;  ///< the whole payload of the largest rank pair that may cross it
};

struct LinkLoads {
  std::vector<LinkLoad> loads;  ///< by rising direction
  /// False where a hash or an unread table picks among paths. The loads are then its even split.
  bool paths_known = true;
};

/// Adds up loads, at a cost in the links that have any.
class LoadSum {
 public:
  explicit LoadSum(const Fabric& fabric) : by_direction_(2 * fabric.links.size()) {}

  void add(LinkDirection direction, double bytes, Bytes largest_pair);
  /// By rising direction. It is then empty again.
  std::vector<LinkLoad> take();

 private:
  std::vector<LinkLoad> by_direction_;
  std::vector<LinkDirection> loaded_;
};

/// Lays jobs' traffic on a fabric. NICs cabled to the same switches are taken together, so
/// the cost is in pairs of leaves and never in pairs of ranks.
class LoadMapper {
 public:
  explicit LoadMapper(const Fabric& fabric);

  LinkLoads map(const PlacedDemand& job);

 private:
  /// Flows to the NICs under the same switches, of sizes within a factor of two.
  struct Inflow {
    std::vector<Routes::Source> sources;
    Bytes largest_pair = 0;
    std::vector<double> by_leaf;  ///< what large bundles add, for each of `leaves_`
  };

  void add_bundle(const Bundle& bundle, const std::vector<Location>& at);
  void load_host_links(const Bundle& bundle, const std::vector<Location>& at, bool upwards);
  /// Adds what the bundle's sources send to one destination.
  void add_sources(Inflow& inflow, int destination, Bytes bytes, bool by_leaf);
  void cross_switches(const Inflow& inflow, int destination);

  const Fabric& fabric_;
  Routes routes_;
  bool exact_;
  std::vector<int> first_alike_;  ///< for each NIC, the first cabled to the same switches
  std::vector<int> leaves_;       ///< those first ones
  std::vector<int> leaf_of_;      ///< for each NIC, its place among them
  LoadSum sum_;
  std::map<std::pair<int, int>, Inflow> inflows_;  ///< by destination and size
  std::vector<std::int64_t> last_left_;            ///< for each node, the last inflow that left it
  std::int64_t inflows_mapped_ = 0;
  bool has_choice_ = false;
  Tally hosts_;
  Tally sources_;
  Tally destinations_;
};

}  // namespace crosstalk
