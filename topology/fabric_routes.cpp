#include "topology/fabric_routes.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr int no_path = 1 << 28;

}  // namespace

Routes::Routes(const Fabric& fabric)
    : fabric_(fabric),
      adjacency_(fabric),
      exact_(fabric.has_exact_routes()),
      amounts_(fabric.node_count()) {
  std::map<std::vector<int>, int> first_with;
  for (int node = fabric.nic_count(); node < fabric.node_count(); ++node) {
    std::vector<int> neighbours;
    for (const auto& neighbour : adjacency_.switches(node)) neighbours.push_back(neighbour.node);
    std::ranges::sort(neighbours);
    twins_.push_back(first_with.try_emplace(std::move(neighbours), node).first->second);
  }
  if (exact_ && fabric.routes_by_destination) number_destinations();
}

const std::vector<int>& Routes::distances_from(int node) {
  const int first = fabric_.nic_count();
  std::vector<int>& hops = distances_[node];
  if (!hops.empty()) return hops;
  hops.assign(fabric_.switches.size(), no_path);
  hops[node - first] = 0;
  std::vector<int> reached{node};
  for (std::size_t i = 0; i < reached.size(); ++i)
    for (const auto& neighbour : adjacency_.switches(reached[i]))
      if (hops[neighbour.node - first] == no_path) {
        hops[neighbour.node - first] = hops[reached[i] - first] + 1;
        reached.push_back(neighbour.node);
      }
  return hops;
}

void Routes::aim_at(int to) {
  // A torus has no twins, and tables for all its nodes would grow with the square of its size.
  constexpr std::size_t most_kept = 1 << 25;
  if (to == destination_) return;
  if (distances_.size() * fabric_.switches.size() > most_kept) distances_.clear();
  destination_ = to;
  targets_.clear();
  const auto add = [&](int target) {
    const int twin = twins_[target - fabric_.nic_count()];
    targets_.push_back({target, twin, &distances_from(twin)});
  };
  if (!fabric_.is_nic(to)) return add(to);
  for (const auto& leaf : adjacency_.switches(to)) add(leaf.node);
}

/// From a switch to the nearest target.
int Routes::switch_hops(int node) const {
  int least = no_path;
  for (const auto& [target, twin, from_twin] : targets_) {
    if (node == target) return 0;
    least = std::min(least, (*from_twin)[(node == twin ? target : node) - fabric_.nic_count()]);
  }
  return least;
}

int Routes::hops_left(int node) const {
  if (node == destination_) return 0;
  const int last_hop = fabric_.is_nic(destination_) ? 1 : 0;
  if (!fabric_.is_nic(node)) return switch_hops(node) + last_hop;
  int least = no_path;
  for (const auto& neighbour : adjacency_.all(node)) {
    if (neighbour.node == destination_) return 1;
    if (!fabric_.is_nic(neighbour.node))
      least = std::min(least, 1 + switch_hops(neighbour.node) + last_hop);
  }
  return least;
}

std::optional<int> Routes::hops(int from, int to) {
  aim_at(to);
  const int left = hops_left(from);
  return left < no_path ? std::optional(left) : std::nullopt;
}

void Routes::find_shortest(int node) {
  const int left = hops_left(node);
  if (left == 0 || left >= no_path) return;
  if (left == 1 && fabric_.is_nic(destination_)) {
    for (const auto& neighbour : adjacency_.all(destination_))
      if (neighbour.node == node) next_.push_back({neighbour.link, destination_});
    return;
  }
  const int wanted = left - (fabric_.is_nic(destination_) ? 2 : 1);
  for (const auto& neighbour : adjacency_.switches(node))
    if (switch_hops(neighbour.node) == wanted) next_.push_back(neighbour);
}

void Routes::follow_table(int node) {
  const auto& table = fabric_.switch_at(node).port_by_lid;
  const int lid = fabric_.nics[destination_].lid + path_bits_;
  if (lid == path_bits_ || lid >= std::ssize(table) || fabric_.ports.empty()) return;
  const std::string port = std::to_string(table[lid]);
  for (const auto& neighbour : adjacency_.all(node)) {
    const Fabric::Ports& ports = fabric_.ports[neighbour.link];
    if ((fabric_.links[neighbour.link].lower == node ? ports.lower : ports.upper) == port &&
        (neighbour.node == destination_ || !fabric_.is_nic(neighbour.node)))
      next_.push_back(neighbour);
  }
}

/// Each tier reads the next digit of the destination's number, so that the NICs of a leaf are
/// reached over different uplinks.
void Routes::number_destinations() {
  std::vector<int> order(fabric_.node_count());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int node) {
    return std::pair{fabric_.tier_of(node), fabric_.is_nic(node) ? fabric_.nics[node].leaf : 0};
  });
  numbers_.resize(fabric_.nic_count());
  for (int number = 0; number < fabric_.nic_count(); ++number) numbers_[order[number]] = number;
  strides_.assign(fabric_.node_count(), 1);
  for (const int node : order) {
    const auto is_above = [&](const auto& neighbour) {
      return fabric_.tier_of(neighbour.node) > fabric_.tier_of(node);
    };
    const auto choices = std::ranges::count_if(adjacency_.switches(node), is_above);
    for (const auto& neighbour : adjacency_.switches(node))
      if (is_above(neighbour))
        strides_[neighbour.node] = std::min<std::int64_t>(strides_[node] * choices, most_ranks);
  }
}

void Routes::pick_by_destination() {
  const std::int64_t stride = strides_[fabric_.links[next_.front().link].lower];
  next_.front() = next_[numbers_[destination_] / stride % std::ssize(next_)];
  next_.resize(1);
}

std::span<const Adjacency::Neighbour> Routes::next_hops(int node, int to) {
  aim_at(to);
  next_.clear();
  const bool exact = exact_ && fabric_.is_nic(to);
  if (exact && !fabric_.routes_by_destination && !fabric_.is_nic(node))
    follow_table(node);
  else
    find_shortest(node);
  if (exact && fabric_.routes_by_destination && next_.size() > 1) pick_by_destination();
  return next_;
}

Path Routes::path(int from, int to, Seed hash) {
  Path directions;
  for (int node = from; node != to;) {
    const auto choices = next_hops(node, to);
    // Tables dumped during a change of routes can loop.
    if (choices.empty() || directions.size() > fabric_.switches.size()) return {};
    const auto& taken = choices[hash.with(node).below(choices.size())];
    directions.push_back(direction_from(fabric_, taken.link, node));
    node = taken.node;
  }
  return directions;
}

Path Routes::only_path(int from, int to) {
  Path directions = path(from, to);
  for (const LinkDirection direction : directions)
    if (next_hops(fabric_.sender_on(direction), to).size() > 1) return {};
  return directions;
}

std::vector<Path> Routes::paths(int from, int to, int most_hashes) {
  std::vector<Path> found;
  for (int hash = 0, stale = 0; hash < most_hashes && !has_seen_all_paths(stale, found.size());
       ++hash) {
    Path taken = path(from, to, Seed(from).with(to).with(hash));
    stale = taken.empty() || std::ranges::count(found, taken) > 0 ? stale + 1 : 0;
    if (stale == 0) found.push_back(std::move(taken));
  }
  return found;
}

Path Routes::path_by_lid(int from, int to, int path_bits) {
  path_bits_ = path_bits;
  Path directions = path(from, to);
  path_bits_ = 0;
  return directions;
}

void Routes::refuse_without_path(int from, int to) const {
  throw InputError("the fabric has no path from {} to {}", fabric_.node_name(from),
                   fabric_.node_name(to));
}

std::vector<Routes::Load> Routes::follow_each(std::span<const Source> sources, int to) {
  std::vector<Load> loads;
  for (const Source& source : sources) {
    const Path directions = path(source.node, to);
    if (directions.empty() && source.node != to) refuse_without_path(source.node, to);
    for (const LinkDirection direction : directions) loads.push_back({direction, source.amount});
  }
  return loads;
}

std::vector<Routes::Load> Routes::spread(std::span<const Source> sources, int to) {
  if (exact_ && fabric_.is_nic(to)) return follow_each(sources, to);
  std::vector<Load> loads;
  for (const Source& source : sources)
    if (!hops(source.node, to)) refuse_without_path(source.node, to);
  std::vector<std::vector<int>> at_distance;
  const auto deliver = [&](int node, std::size_t distance, double amount) {
    if (distance == 0 || amount <= 0) return;
    if (at_distance.size() <= distance) at_distance.resize(distance + 1);
    if (amounts_[node] == 0) at_distance[distance].push_back(node);
    amounts_[node] += amount;
  };
  for (const Source& source : sources) deliver(source.node, hops_left(source.node), source.amount);
  for (auto distance = std::ssize(at_distance) - 1; distance > 0; --distance)
    for (const int node : at_distance[distance]) {
      const auto choices = next_hops(node, to);
      const double each = std::exchange(amounts_[node], 0) / static_cast<double>(choices.size());
      for (const auto& choice : choices) {
        loads.push_back({direction_from(fabric_, choice.link, node), each});
        deliver(choice.node, distance - 1, each);
      }
    }
  return loads;
}

}  // namespace crosstalk
