#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "topology/fabric.hpp"

namespace crosstalk {

/// Whether so many hashes in a row without a new path make it unlikely that one is left.
constexpr bool has_seen_all_paths(int hashes_without_news, std::size_t paths) {
  return hashes_without_news >= 12 + 6 * static_cast<int>(paths);
}

/// The paths through a fabric, which must outlive this. A destination is a NIC or a switch.
///
/// Distances are found when first needed, once for all the leaves cabled to the same switches.
class Routes {
 public:
  explicit Routes(const Fabric& fabric);

  [[nodiscard]] const Adjacency& adjacency() const { return adjacency_; }

  /// The links on a shortest path, or nothing where there is no path.
  std::optional<int> hops(int from, int to);

  /// The links that `node` may forward on: one where the routes are exact and `to` is a NIC, and
  /// otherwise all that begin a shortest path. Empty where there is no path. Valid until the next
  /// call.
  std::span<const Adjacency::Neighbour> next_hops(int node, int to);

  /// The directions of one flow's path, in order, or none. `hash` stands for the ECMP hash.
  Path path(int from, int to, Seed hash = {});
  /// The different paths that up to `most_hashes` hashes give.
  std::vector<Path> paths(int from, int to, int most_hashes);
  /// The path, where no node on it has a choice. Otherwise empty.
  Path only_path(int from, int to);
  /// By the forwarding tables, to the destination's LID plus `path_bits`.
  Path path_by_lid(int from, int to, int path_bits);

  struct Source {
    int node;
    double amount;
  };
  struct Load {
    LinkDirection direction;
    double amount;
  };
  /// What each direction carries when `sources` send to `to`, and each node splits evenly over its
  /// next hops. It costs only the links that carry something, however many sources share them.
  /// Where the routes are exact, a direction may be listed more than once.
  /// Throws InputError if a source has no path.
  std::vector<Load> spread(std::span<const Source> sources, int to);

 private:
  /// Hops between switches, from a table that may be a twin's.
  struct Distances {
    int target;
    int twin;
    const std::vector<int>* from_twin;
  };

  std::vector<Load> follow_each(std::span<const Source> sources, int to);
  void aim_at(int to);
  const std::vector<int>& distances_from(int node);
  [[nodiscard]] int switch_hops(int node) const;
  [[nodiscard]] int hops_left(int node) const;
  void find_shortest(int node);
  void follow_table(int node);
  void pick_by_destination();
  void number_destinations();
  [[noreturn]] void refuse_without_path(int from, int to) const;

  const Fabric& fabric_;
  Adjacency adjacency_;
  bool exact_;
  std::vector<int> twins_;  ///< for each switch, the first that has the same switches next to it
  std::map<int, std::vector<int>> distances_;
  int destination_ = -1;
  int path_bits_ = 0;
  std::vector<Distances> targets_;  ///< the destination, or the switches that it is cabled to
  std::vector<Adjacency::Neighbour> next_;
  std::vector<double> amounts_;
  std::vector<int> numbers_;           ///< of NICs, leaf by leaf
  std::vector<std::int64_t> strides_;  ///< of nodes: the product of the choices below them
};

}  // namespace crosstalk
