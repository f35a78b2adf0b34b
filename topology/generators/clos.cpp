#include "topology/generators/clos.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.hpp"
#include "topology/fabric_structure.hpp"

namespace crosstalk {
namespace {

using Count = std::int64_t;

Count divide_up(Count total, Count parts) { return (total + parts - 1) / parts; }

/// "7" or "7:1".
double parse_ratio(std::string_view text) {
  const auto sides = split(text, ':');
  const auto down = to_real(sides.front());
  const auto up = sides.size() == 1 ? 1.0 : to_real(sides.back());
  if (sides.size() > 2 || !down || !up || !(*down / *up >= 0.01 && *down / *up <= 1e4))
    throw InputError("'{}' is not a ratio such as 3 or 3:1", text);
  return *down / *up;
}

/// One tier above the leaves. The switches below come in blocks: at first each leaf is one, and
/// then each group of blocks with the switches that this tier adds to it.
struct Tier {
  Count blocks_joined;
  Count uplinks;  ///< of each switch at the top of a block
  Count bundle;   ///< so many of a block's uplinks in a row end on one switch
  std::optional<Rate> rate;
};

/// A fabric is one or more separate networks of the same shape.
struct Shape {
  Count hosts = 0;
  Count nics = 0;
  Count networks = 1;
  Count leaves_per_segment = 1;  ///< in one network; a segment is the hosts that share leaves
  Count nics_per_host_and_leaf = 1;
  Count nics_per_leaf = 0;
  Count leaves = 0;  ///< in one network
  std::optional<Rate> rate;
  std::optional<Rate> uplink;
  std::optional<double> oversubscription;
  int radix = 0;
  std::vector<Tier> tiers;

  /// How many uplinks carry what one host link does.
  [[nodiscard]] double uplinks_per_nic() const {
    return rate && uplink ? rate->bits_per_second / uplink->bits_per_second : 1;
  }
};

Count whole_cables(double cables) {
  const double limited = std::clamp(cables - 1e-9, 1.0, static_cast<double>(most_links));
  return static_cast<Count>(std::ceil(limited));
}

/// Cables come whole, so their rate is what makes the ratio exact.
std::optional<Rate> rate_for_ratio(const Shape& shape, Count nics, Count uplinks) {
  if (!shape.oversubscription) return shape.uplink;
  const double share =
      static_cast<double>(nics) / *shape.oversubscription / static_cast<double>(uplinks);
  if (shape.rate) return Rate{shape.rate->bits_per_second * share};
  if (std::abs(share - 1) > 1e-9)
    throw InputError("whole cables do not give that oversubscription; add rate=");
  return std::nullopt;
}

void size_leaves(Shape& shape, const Parameters& parameters, Count pods) {
  const Count per_segment = shape.networks * shape.leaves_per_segment;
  const Count leaves = parameters.has("leaves") ? parameters.count("leaves") : per_segment * pods;
  if (leaves % per_segment != 0)
    throw InputError("each group of hosts takes {} leaves, so leaves= must be a multiple of that",
                     per_segment);
  const Count segments = leaves / per_segment;
  const Count hosts_per_segment = divide_up(shape.hosts, segments);
  if (hosts_per_segment * (segments - 1) >= shape.hosts)
    throw InputError("{} leave one of {} leaves empty; use fewer leaves",
                     counted(shape.hosts, "host"), leaves);
  if (segments % pods != 0)
    throw InputError("leaves= counts those of all {} pods, so it must be a multiple of {}", pods,
                     pods * per_segment);
  shape.nics_per_leaf = hosts_per_segment * shape.nics_per_host_and_leaf;
  shape.leaves = leaves / shape.networks;
}

void size_by_counts(Shape& shape, const Parameters& parameters) {
  const Count pods = parameters.count_or("pods", 1);
  const Count cables = parameters.count_or("cables", 1);
  size_leaves(shape, parameters, pods);
  if (pods == 1) parameters.forbid({"cores"}, "without pods=");
  // The leaves of one segment need no spines, since its hosts can change rail themselves.
  if (parameters.has("spines")
          ? shape.leaves == shape.leaves_per_segment && parameters.count("spines", 0) == 0
          : shape.leaves == 1) {
    parameters.forbid({"oversubscription", "cables"}, "where there are no spines");
    return;
  }
  const double full = static_cast<double>(shape.nics_per_leaf) * shape.uplinks_per_nic();
  const double ratio = shape.oversubscription.value_or(1);
  const Count spines = parameters.has("spines") || (pods == 1 && !shape.oversubscription)
                           ? parameters.count("spines")
                           : divide_up(whole_cables(pods == 1 ? full / ratio : full), cables);
  const Count leaves_per_pod = shape.leaves / pods;
  check_fabric_size(0, spines * cables);
  shape.tiers.push_back({leaves_per_pod, spines * cables, cables, shape.uplink});
  if (pods == 1) {
    if (shape.oversubscription && parameters.has("spines"))
      parameters.forbid({"uplink"}, "with both spines= and oversubscription=, which decide it");
    shape.tiers.back().rate = rate_for_ratio(shape, shape.nics_per_leaf, spines * cables);
    return;
  }
  const Count cores =
      parameters.has("cores")
          ? parameters.count("cores")
          : divide_up(whole_cables(full * static_cast<double>(leaves_per_pod) / ratio), spines);
  shape.tiers.push_back(
      {pods, cores, 1,
       rate_for_ratio(shape, shape.nics_per_leaf * leaves_per_pod, spines * cores)});
}

/// The fewest tiers that switches of this radix allow. Only the leaves are oversubscribed.
void size_by_radix(Shape& shape, const Parameters& parameters) {
  parameters.forbid({"leaves", "spines", "pods", "cores", "cables"},
                    "with radix=, which decides it");
  const Count radix = shape.radix = parameters.count("radix", 4);
  const Count per_segment = shape.hosts * shape.nics_per_host_and_leaf;
  if (shape.leaves_per_segment == 1 && per_segment <= radix) {
    shape.nics_per_leaf = per_segment;
    shape.leaves = 1;
    return;
  }
  const double ratio = shape.oversubscription.value_or(1);
  Count uplinks = std::min(whole_cables(static_cast<double>(radix) / (ratio + 1)), radix - 1);
  shape.nics_per_leaf = radix - uplinks;
  shape.leaves = divide_up(per_segment, shape.nics_per_leaf) * shape.leaves_per_segment;
  Count blocks = shape.leaves;
  for (; blocks > radix; blocks = divide_up(blocks, radix / 2)) {
    shape.tiers.push_back({radix / 2, uplinks, 1, shape.uplink});
    uplinks = radix / 2;
  }
  shape.tiers.push_back({blocks, uplinks, std::min(radix / blocks, uplinks), shape.uplink});
}

void check_size(const Shape& shape) {
  Count blocks = shape.leaves;
  Count width = 1;
  Count links = shape.leaves * shape.nics_per_leaf;
  Count switches = shape.leaves;
  for (const Tier& tier : shape.tiers) {
    check_fabric_size(0, width * tier.uplinks);
    links += blocks * width * tier.uplinks;
    check_fabric_size(0, links);
    blocks = divide_up(blocks, tier.blocks_joined);
    width = divide_up(width * tier.uplinks, tier.bundle);
    switches += blocks * width;
  }
  check_fabric_size(0, links * shape.networks);
  if (switches * shape.networks > most_ranks)
    throw InputError("it has more than {} switches", most_ranks);
}

class Builder {
 public:
  explicit Builder(const Shape& shape) : shape_(shape), named_(shape.tiers.size() + 1) {}

  Fabric build(bool network_per_rail) && {
    add_numbered_hosts(fabric_, static_cast<int>(shape_.hosts), static_cast<int>(shape_.nics));
    add_switches(1, shape_.leaves * shape_.networks);
    for (int nic = 0; nic < fabric_.nic_count(); ++nic)
      for (Count network = 0; network < (network_per_rail ? 1 : shape_.networks); ++network)
        fabric_.links.push_back(
            {nic, leaf_node(network_per_rail ? fabric_.rail_of(nic) : network, leaf_of(nic)),
             shape_.rate});
    for (Count network = 0; network < shape_.networks; ++network) join_leaves(network);
    return std::move(fabric_);
  }

 private:
  /// Gives the node of the first.
  int add_switches(int tier, Count count) {
    constexpr auto stems = std::to_array<std::string_view>({"leaf", "spine", "core"});
    const std::string stem =
        tier <= std::ssize(stems) ? std::string(stems.at(tier - 1)) : fmt::format("tier{}.", tier);
    const int first = fabric_.node_count();
    for (Count i = 0; i < count; ++i)
      fabric_.switches.push_back(
          {.name = stem + std::to_string(named_[tier - 1]++), .tier = tier, .ports = shape_.radix});
    return first;
  }

  /// Within its network.
  [[nodiscard]] Count leaf_of(int nic) const {
    if (shape_.nics_per_host_and_leaf > 1) return nic / shape_.nics_per_leaf;
    return fabric_.nics[nic].host / shape_.nics_per_leaf * shape_.leaves_per_segment +
           fabric_.rail_of(nic) % shape_.leaves_per_segment;
  }

  /// A segment's leaves are numbered together, whatever their network.
  [[nodiscard]] int leaf_node(Count network, Count leaf) const {
    return fabric_.node_of_switch(static_cast<int>(leaf * shape_.networks + network));
  }

  void join_leaves(Count network) {
    std::vector<int> blocks;  // each one's first top switch
    blocks.reserve(shape_.leaves);
    for (Count leaf = 0; leaf < shape_.leaves; ++leaf) blocks.push_back(leaf_node(network, leaf));
    Count width = 1;
    int number = 2;
    for (const Tier& tier : shape_.tiers) {
      const Count uplinks = width * tier.uplinks;
      width = divide_up(uplinks, tier.bundle);
      std::vector<int> joined;
      for (Count block = 0; block < std::ssize(blocks); ++block) {
        if (block % tier.blocks_joined == 0) joined.push_back(add_switches(number, width));
        for (Count uplink = 0; uplink < uplinks; ++uplink)
          fabric_.links.push_back({static_cast<int>(blocks[block] + uplink / tier.uplinks),
                                   static_cast<int>(joined.back() + uplink / tier.bundle),
                                   tier.rate});
      }
      blocks = std::move(joined);
      ++number;
    }
  }

  const Shape& shape_;
  std::vector<int> named_;  ///< so far, in each tier
  Fabric fabric_;
};

}  // namespace

void add_numbered_hosts(Fabric& fabric, int hosts, int nics) {
  fabric.nics.reserve(static_cast<std::size_t>(hosts) * nics);
  for (int host = 0; host < hosts; ++host) {
    fabric.hosts.push_back({fmt::format("h{}", host), fabric.nic_count(), nics});
    fabric.nics.insert(fabric.nics.end(), nics, {.host = host});
  }
}

Fabric generate_clos(ClosWiring wiring, const Parameters& parameters) {
  Shape shape{.hosts = parameters.count("hosts"),
              .nics = parameters.count_or("nics", 1),
              .rate = parameters.find("rate", parse_rate),
              .uplink = parameters.find("uplink", parse_rate),
              .oversubscription = parameters.find("oversubscription", parse_ratio)};
  check_fabric_size(shape.hosts * shape.nics, 0);
  if (!shape.uplink) shape.uplink = shape.rate;
  if (wiring == ClosWiring::fat_tree)
    shape.nics_per_host_and_leaf = shape.nics;
  else if (wiring == ClosWiring::rail_only)
    shape.networks = shape.nics;
  else
    shape.leaves_per_segment = shape.nics;
  if (wiring == ClosWiring::dual_plane) shape.networks = 2;
  if (parameters.has("radix"))
    size_by_radix(shape, parameters);
  else
    size_by_counts(shape, parameters);
  check_size(shape);
  return Builder(shape).build(wiring == ClosWiring::rail_only);
}

}  // namespace crosstalk
