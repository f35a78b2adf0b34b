#include "topology/formats/lldp.hpp"

#include <map>

#include "core/checkup.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// Of one that gave no file. Capabilities say little: a host with containers is a bridge and a
/// router.
DeviceRole role_of_silent(const LldpNeighbour& seen, bool is_seen_by_switch) {
  if (is_switch_port(seen.port)) return DeviceRole::network_switch;
  const DeviceRole by_name = CableList::role_called(seen.name);
  if (seen.is_station || (is_host_port(seen.port) && by_name == DeviceRole::host))
    return DeviceRole::host;
  return is_seen_by_switch && by_name != DeviceRole::network_switch && is_host_port(seen.port)
             ? DeviceRole::host
             : DeviceRole::network_switch;
}

}  // namespace

std::string lldp_port_name(const std::string& id_type, const std::string& id,
                           const std::string& description) {
  const bool is_name = !description.empty() && description.find(' ') == std::string::npos;
  return (id_type == "mac" || id_type == "local") && is_name ? description : id;
}

void LldpNeighbours::add_reporter(const std::string& name) {
  check_name(name);
  if (!reporters_.insert(name).second)
    throw InputError("{} appears twice; name each file after its host", name);
}

/// The id is what tells switches apart: a name may be missing, or a default that many have.
void LldpNeighbours::name_chassis() {
  std::map<std::string, std::string> names;
  for (const LldpNeighbour& neighbour : neighbours_)
    if (std::string& name = names[neighbour.chassis_id]; name.empty()) name = neighbour.name;
  std::map<std::string, int> uses;
  for (const auto& entry : names) ++uses[lower(entry.second)];
  for (auto& [id, name] : names) {
    const std::string short_name = name.substr(0, name.find('.'));
    if (name.empty() || uses[lower(name)] > 1)
      name = name.empty() ? id : fmt::format("{}@{}", name, id);
    else if (!reporters_.contains(name) && reporters_.contains(short_name))
      name = short_name;
  }
  for (LldpNeighbour& neighbour : neighbours_) neighbour.name = names.at(neighbour.chassis_id);
}

std::set<std::string> LldpNeighbours::reporters_with_switch_ports() const {
  std::set<std::string> switches;
  for (const LldpNeighbour& seen : neighbours_)
    if (is_switch_port(seen.interface)) switches.insert(seen.reporter);
  return switches;
}

/// Where there would be no host at all, those that nothing else sees are the fabric's ends.
std::vector<std::string> LldpNeighbours::stand_ins_for_hosts(std::set<std::string> switches) const {
  const auto shows_host = [&](const LldpNeighbour& seen) {
    return !switches.contains(seen.reporter) || role_of_silent(seen, true) == DeviceRole::host;
  };
  if (std::ranges::any_of(neighbours_, shows_host)) return {};
  for (const LldpNeighbour& seen : neighbours_) switches.erase(seen.name);
  return {switches.begin(), switches.end()};
}

DeviceRole LldpNeighbours::role_once_seen(const LldpNeighbour& seen, DeviceRole so_far,
                                          const std::set<std::string>& switches) const {
  if (so_far == DeviceRole::network_switch) return so_far;
  if (!reporters_.contains(seen.name))
    return role_of_silent(seen, switches.contains(seen.reporter));
  // One that both reports and is seen may be either; its name and ports decide.
  return seen.is_station ? DeviceRole::host : DeviceRole::unknown;
}

Assembly LldpNeighbours::assemble(const Parameters& parameters) && {
  name_chassis();
  CableList list;
  list.joins_switches_above = true;
  std::set<std::string> switches = reporters_with_switch_ports();
  const std::vector<std::string> doubtful = stand_ins_for_hosts(switches);
  for (const std::string& name : doubtful) switches.erase(name);
  for (const LldpNeighbour& seen : neighbours_)
    list.device(seen.reporter, seen.file).role =
        switches.contains(seen.reporter) ? DeviceRole::network_switch : DeviceRole::host;
  std::set<std::string> silent_switches;
  for (const LldpNeighbour& seen : neighbours_)
    located(seen.file, [&] {
      DeviceRole& role = list.device(seen.name, seen.file).role;
      role = role_once_seen(seen, role, switches);
      if (role == DeviceRole::network_switch && !reporters_.contains(seen.name) &&
          !switches.empty())
        silent_switches.insert(seen.name);
      for (const std::string& address : seen.addresses)
        list.add_address(seen.name, address, seen.file);
      list.connect({seen.reporter, seen.interface}, {seen.name, seen.port}, {}, seen.file);
    });
  Assembly assembly = std::move(list).assemble(parameters);
  std::vector<std::string>& notes = assembly.fabric.notes;
  if (!doubtful.empty() && !parameters.has("switches"))
    notes.push_back(
        fmt::format("Counted as hosts, though their ports are named like a switch's: {}. If they "
                    "are switches, add switches=LIST.",
                    some_of(doubtful)));
  std::set<std::string> alone = reporters_;
  for (const LldpNeighbour& seen : neighbours_) alone.erase(seen.reporter);
  if (!alone.empty())
    notes.push_back(
        fmt::format("These gave a file that lists no neighbour: {}. Check their links, and that "
                    "lldpd runs there.",
                    some_of(std::vector(alone.begin(), alone.end()))));
  if (!silent_switches.empty())
    notes.push_back(
        fmt::format("These switches gave no file, so their other cables are not known: {}. If any "
                    "is a host, add hosts=LIST.",
                    some_of(std::vector(silent_switches.begin(), silent_switches.end()))));
  return assembly;
}

}  // namespace crosstalk
