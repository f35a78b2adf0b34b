#include "lab/faults.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/text.hpp"
#include "topology/fabric_structure.hpp"

namespace crosstalk {
namespace {

template <class NameOf>
int find_part(std::string_view what, std::string_view name, int count, NameOf name_of_part) {
  std::vector<std::string> names;
  for (int part = 0; part < count; ++part)
    if (names.emplace_back(name_of_part(part)) == trim(name)) return part;
  refuse_unknown(what, name, names);
}

int find_link(const Fabric& fabric, std::string_view name) {
  return find_part("link", name, static_cast<int>(fabric.links.size()),
                   [&](int link) { return fabric.link_name(link); });
}

int find_host(const Fabric& fabric, std::string_view name) {
  return find_part("host", name, fabric.host_count(),
                   [&](int host) { return fabric.hosts[host].name; });
}

double parse_share(std::string_view text, double least) {
  const double share = parse_percentage(text);
  if (share < least || share >= 1)
    throw InputError("it must be at least {:g}%, and under 100%", 100 * least);
  return share;
}

void slow_link(const Fabric& blueprint, std::string_view text, FaultyFabric& built) {
  const Assignment given = parse_assignment(text);
  Fabric::Link& link = built.fabric.links[find_link(blueprint, given.key)];
  const Rate rate = given.value.ends_with('%')
                        ? Rate{link.rate->bits_per_second * parse_share(given.value, 0.001)}
                        : parse_rate(given.value);
  if (rate >= *link.rate)
    throw InputError("the link runs at {}; give a lower rate", format_rate(*link.rate));
  link.rate = rate;
}

/// One link, or all of a switch's.
std::vector<int> links_named(const Fabric& fabric, std::string_view name) {
  const auto named = std::ranges::find(fabric.switches, name, &Fabric::Switch::name);
  const int node = fabric.node_of_switch(static_cast<int>(named - fabric.switches.begin()));
  std::vector<int> links;
  for (int link = 0; link < std::ssize(fabric.links); ++link)
    if (fabric.links[link].lower == node || fabric.links[link].upper == node) links.push_back(link);
  return links.empty() ? std::vector{find_link(fabric, name)} : links;
}

void link_down(const Fabric& blueprint, std::string_view text, FaultyFabric& built) {
  const auto at = text.rfind('@');
  const std::vector<int> links = links_named(blueprint, trim(text.substr(0, at)));
  if (blueprint.is_nic(blueprint.links[links.front()].upper))
    throw InputError("only a link that ends on a switch can go down");
  Outage outage;
  if (at != std::string_view::npos) {
    const auto times = split(text.substr(at + 1), '+');
    if (times.size() > 2) throw InputError("write it as down:LINK@START+LENGTH");
    outage.start = parse_duration(times.front());
    if (times.size() == 2) outage.length = parse_duration(times.back());
  }
  for (const int link : links) built.outages.push_back({link, outage.start, outage.length});
}

void swap_cables(const Fabric& blueprint, std::string_view text, FaultyFabric& built) {
  const auto names = split(text, ',');
  if (names.size() != 2) throw InputError("name two NICs, as in swap:h1/0,h1/1");
  const auto find = [&](std::string_view name) {
    return find_part("NIC", name, blueprint.nic_count(),
                     [&](int nic) { return blueprint.node_name(nic); });
  };
  const int one = find(names[0]);
  const int other = find(names[1]);
  if (one == other) throw InputError("name two different NICs");
  for (Fabric::Link& link : built.fabric.links)
    for (int* end : {&link.lower, &link.upper})
      if (*end == one || *end == other) *end = one + other - *end;
  derive_structure(built.fabric);
}

void lossy_link(const Fabric& blueprint, std::string_view text, FaultyFabric& built) {
  const Assignment given = parse_assignment(text);
  built.losses[find_link(blueprint, given.key)] = parse_share(given.value, 1e-6);
}

void slow_host(const Fabric& blueprint, std::string_view text, FaultyFabric& built) {
  const auto equals = text.find('=');
  const int host = find_host(blueprint, text.substr(0, equals));
  built.slow_hosts[host] =
      equals == std::string_view::npos ? 0.5 : parse_share(text.substr(equals + 1), 0.05);
}

void small_mtu(const Fabric& blueprint, std::string_view text, FaultyFabric& built) {
  constexpr int least_for_ipv4 = 576;
  const Assignment given = parse_assignment(text);
  const int link = find_link(blueprint, given.key);
  built.mtus[link] = static_cast<int>(parse_integer(given.value, least_for_ipv4, lab_mtu - 1));
}

void freeze_host(const Fabric& blueprint, std::string_view text, FaultyFabric& built) {
  const auto parts = split(text, '@');
  if (parts.size() != 2) throw InputError("write it as freeze:HOST@START, such as freeze:h3@2s");
  const int host = find_host(blueprint, parts[0]);
  built.freezes[host] = parse_duration(parts[1]);
}

void ignore_flow_label(const Fabric& /*blueprint*/, std::string_view /*text*/,
                       FaultyFabric& built) {
  built.ignores_flow_label = true;
}

struct FaultKind {
  std::string_view name;
  void (*apply)(const Fabric& blueprint, std::string_view text, FaultyFabric& built);
  bool names_part = true;
};

constexpr auto fault_kinds =
    std::to_array<FaultKind>({{"slow", slow_link},
                              {"down", link_down},
                              {"swap", swap_cables},
                              {"loss", lossy_link},
                              {"mtu", small_mtu},
                              {"slow-host", slow_host},
                              {"freeze", freeze_host},
                              {"ignore-flow-label", ignore_flow_label, false}});

}  // namespace

FaultyFabric apply_faults(const Fabric& blueprint, const std::vector<std::string>& faults) {
  FaultyFabric built{blueprint};
  for (const std::string_view fault : faults)
    located(fmt::format("--fault {}", fault), [&] {
      const auto colon = fault.find(':');
      const FaultKind& kind = find_named(fault_kinds, "fault", fault.substr(0, colon));
      if (kind.names_part && colon == std::string_view::npos)
        throw InputError("name the part after a colon, as in down:h3-leaf0");
      if (!kind.names_part && colon != std::string_view::npos)
        throw InputError("it applies to every NIC; remove the colon and what follows");
      kind.apply(blueprint, fault.substr(colon + 1), built);
    });
  for (const auto& [host, start] : built.freezes)
    if (built.slow_hosts.contains(host))
      throw InputError("--fault: {} cannot be both slow and frozen", blueprint.hosts[host].name);
  return built;
}

}  // namespace crosstalk
