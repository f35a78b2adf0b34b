#include "topology/generators/generators.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "core/text.hpp"
#include "topology/fabric_structure.hpp"
#include "topology/generators/clos.hpp"

namespace crosstalk {
namespace {

void name_hosts(Fabric& fabric, const std::vector<std::string>& names) {
  if (std::ssize(names) != fabric.host_count())
    throw InputError("names= lists {}, but hosts={}", counted(std::ssize(names), "host"),
                     fabric.host_count());
  std::unordered_set<std::string_view> seen;
  for (const Fabric::Switch& one : fabric.switches) seen.insert(one.name);
  for (std::size_t host = 0; host < names.size(); ++host) {
    if (!seen.insert(names[host]).second)
      throw InputError("the name {} is used twice", names[host]);
    fabric.hosts[host].name = names[host];
  }
}

std::vector<int> parse_shape(std::string_view text) {
  std::vector<int> sides;
  std::int64_t nodes = 1;
  const std::string lowered = lower(text);
  for (const auto side : split(lowered, 'x')) {
    nodes *= sides.emplace_back(static_cast<int>(parse_integer(side, 1, most_ranks)));
    check_fabric_size(nodes, nodes * (std::ssize(sides) + 1));
  }
  if (nodes == 1) throw InputError("a torus needs two hosts or more, as in 4x4x12");
  return sides;
}

/// Each host has a router of its own, cabled to the next along every side. The last side varies
/// fastest.
Fabric torus(const Parameters& parameters) {
  Fabric fabric{.torus_shape = parameters.get("shape", parse_shape)};
  const auto rate = parameters.find("rate", parse_rate);
  int hosts = 1;
  int cables_per_host = 0;
  for (const int side : fabric.torus_shape) {
    hosts *= side;
    cables_per_host += side > 1 ? 2 : 0;
  }
  add_numbered_hosts(fabric, hosts, 1);
  for (int host = 0; host < hosts; ++host) {
    fabric.switches.push_back({.name = fmt::format("r{}", host), .tier = 1, .notional = true});
    fabric.links.push_back({.lower = host, .upper = hosts + host, .notional = true});
    if (rate) fabric.links.back().rate = Rate{rate->bits_per_second * cables_per_host};
  }
  int stride = hosts;
  for (const int side : fabric.torus_shape) {
    stride /= side;
    for (int host = 0; host < hosts && side > 1; ++host) {
      const bool last = host / stride % side == side - 1;
      fabric.links.push_back({hosts + host, hosts + host + (last ? 1 - side : 1) * stride, rate});
    }
  }
  return fabric;
}

template <ClosWiring wiring>
Fabric clos(const Parameters& parameters) {
  return generate_clos(wiring, parameters);
}

struct Generator {
  std::string_view name;
  Fabric (*generate)(const Parameters&);
  std::string_view keys;
};
constexpr std::string_view clos_keys =
    "hosts nics leaves spines pods cores cables radix oversubscription uplink";
constexpr auto generators =
    std::to_array<Generator>({{"fat-tree", clos<ClosWiring::fat_tree>, clos_keys},
                              {"rail-optimized", clos<ClosWiring::rail_optimized>, clos_keys},
                              {"rail-only", clos<ClosWiring::rail_only>, clos_keys},
                              {"dual-plane", clos<ClosWiring::dual_plane>, clos_keys},
                              {"torus", torus, "shape"}});

Fabric generate(const Generator& generator, std::string_view text) {
  std::vector<std::string> keys{"rate", "names", "in-host", "forwarding"};
  for (const auto key : words(generator.keys)) keys.emplace_back(key);
  const Parameters parameters(text, keys);
  Fabric fabric = generator.generate(parameters);
  fabric.format = generator.name;
  if (parameters.has("names")) name_hosts(fabric, parameters.get("names", parse_host_list));
  fabric.in_host_rate = parameters.find("in-host", parse_rate);
  fabric.forwarding = parameters.find("forwarding", parse_forwarding).value_or(Forwarding::ecmp);
  fabric.routes_by_destination = fabric.forwarding == Forwarding::static_routes;
  derive_structure(fabric);
  return fabric;
}

}  // namespace

bool names_generator(std::string_view description) {
  const std::string name = lower(trim(description.substr(0, description.find(':'))));
  if (std::ranges::count(generators, name, &Generator::name) > 0) return true;
  return description.find(':') < description.find_first_of("/.,") &&
         description.find('=') != std::string_view::npos;
}

Fabric generate_fabric(std::string_view description) {
  constexpr std::size_t longest_shown = 200;
  return located(fmt::format("fabric '{}'", description.substr(0, longest_shown)), [&] {
    const auto colon = description.find(':');
    return generate(find_named(generators, "generator", description.substr(0, colon)),
                    colon == std::string_view::npos ? "" : description.substr(colon + 1));
  });
}

}  // namespace crosstalk
