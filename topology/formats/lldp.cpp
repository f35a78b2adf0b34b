#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/nesting.hpp"
#include "core/text.hpp"
#include "topology/formats/cable_list.hpp"
#include "topology/formats/formats.hpp"

namespace crosstalk {
namespace {

using Json = nlohmann::json;
using Role = CableList::Role;

/// `-f json` turns a list of one into its item, and `-f json0` makes everything a list.
std::vector<const Json*> items(const Json& parent, const char* key) {
  std::vector<const Json*> found;
  if (!parent.is_object() || !parent.contains(key)) return found;
  if (!parent[key].is_array()) return {&parent[key]};
  for (const Json& item : parent[key]) found.push_back(&item);
  return found;
}

std::string text_of(const Json& value) {
  const Json& inner = value.is_object() && value.contains("value") ? value["value"] : value;
  return inner.is_string() ? inner.get<std::string>() : "";
}

std::string text_at(const Json& parent, const char* key) {
  const auto found = items(parent, key);
  return found.empty() ? "" : text_of(*found.front());
}

struct Named {
  std::string name;
  const Json* body;
};

/// `-f json` makes a name the key of one more level. An item that has `own_key` omits that level.
std::vector<Named> named_items(const Json& parent, const char* key, const char* own_key) {
  std::vector<Named> found;
  for (const Json* item : items(parent, key)) {
    if (!item->is_object()) throw InputError("'{}' is not an object, as lldpctl writes it", key);
    if (item->contains(own_key))
      found.push_back({text_at(*item, "name"), item});
    else
      for (auto entry = item->begin(); entry != item->end(); ++entry)
        found.push_back({entry.key(), &entry.value()});
  }
  return found;
}

struct Neighbour {
  std::string file;
  std::string reporter;
  std::string interface;
  std::string chassis_id;
  std::string name;
  std::string port;
  std::vector<std::string> addresses;
  bool only_station = false;
};

bool is_only_station(const Json& chassis) {
  std::set<std::string> enabled;
  for (const Json* capability : items(chassis, "capability"))
    if (capability->is_object() && capability->value("enabled", Json()) == true)
      enabled.insert(text_at(*capability, "type"));
  return enabled == std::set<std::string>{"Station"};
}

/// A port known by a MAC address or a local number has its name in the description.
std::string port_name(const Json& port) {
  const auto ids = items(port, "id");
  const std::string type = ids.empty() ? "" : text_at(*ids.front(), "type");
  const std::string description = text_at(port, "descr");
  const bool is_name = !description.empty() && description.find(' ') == std::string::npos;
  return (type == "mac" || type == "local") && is_name ? description : text_at(port, "id");
}

Neighbour neighbour_on(const Named& interface) {
  const auto chassis = named_items(*interface.body, "chassis", "id");
  const auto ports = items(*interface.body, "port");
  if (chassis.empty() || ports.empty() || text_at(*chassis.front().body, "id").empty())
    throw InputError("the neighbour on '{}' has no chassis ID or no port", interface.name);
  const Json& body = *chassis.front().body;
  Neighbour neighbour{.interface = interface.name,
                      .chassis_id = text_at(body, "id"),
                      .name = chassis.front().name,
                      .port = port_name(*ports.front()),
                      .only_station = is_only_station(body)};
  for (const Json* address : items(body, "mgmt-ip"))
    neighbour.addresses.push_back(text_of(*address));
  return neighbour;
}

Json parse(const TextFile& file) {
  check_nesting(file.text, file.path);
  try {
    return Json::parse(file.text);
  } catch (const Json::parse_error& error) {
    const std::string_view before = std::string_view(file.text).substr(0, error.byte);
    Scanner cause(error.what());
    cause.skip_past(": ");
    throw InputError("{}:{}: {}", file.path, std::ranges::count(before, '\n') + 1,
                     cause.rest().substr(0, 200));
  } catch (const Json::exception& error) {
    throw InputError("{}: {}", file.path, error.what());
  }
}

class LldpReader {
 public:
  /// One machine's output, named by the file, or an object of them by name.
  void read(const TextFile& file) {
    const Json root = parse(file);
    located(file.path, [&] {
      if (root.contains("lldp")) return read_machine(file.path, own_name(root, file.path), root);
      for (auto entry = root.begin(); entry != root.end(); ++entry) {
        if (!root.is_object() || !entry->contains("lldp"))
          throw InputError("this JSON is not from `lldpctl -f json`: it has no \"lldp\" key");
        read_machine(file.path, entry.key(), *entry);
      }
    });
  }

  Assembly assemble(const Parameters& parameters) && {
    CableList list;
    list.joins_switches_above = true;
    const auto names = chassis_names();
    for (const Neighbour& neighbour : neighbours_)
      list.device(neighbour.reporter, neighbour.file).role = Role::host;
    for (const Neighbour& neighbour : neighbours_)
      located(neighbour.file, [&] {
        const std::string& name = names.at(neighbour.chassis_id);
        // One that both reports and is seen may be either; its name and ports decide.
        list.device(name, neighbour.file).role = neighbour.only_station      ? Role::host
                                                 : reporters_.contains(name) ? Role::unknown
                                                                             : Role::network_switch;
        for (const std::string& address : neighbour.addresses)
          list.add_address(name, address, neighbour.file);
        list.connect({neighbour.reporter, neighbour.interface}, {name, neighbour.port}, {},
                     neighbour.file);
      });
    return std::move(list).assemble(parameters);
  }

 private:
  static std::string own_name(const Json& root, const std::string& path) {
    for (const Json* wrapper : items(root, "lldp_loc_chassis"))
      for (const Json* local : items(*wrapper, "local-chassis"))
        for (const Named& chassis : named_items(*local, "chassis", "id"))
          if (!chassis.name.empty()) return chassis.name;
    return std::filesystem::path(path).stem();
  }

  void read_machine(const std::string& file, const std::string& name, const Json& output) {
    check_name(name);
    if (!reporters_.insert(name).second)
      throw InputError("{} appears twice; name each file after its host", name);
    for (const Json* lldp : items(output, "lldp"))
      for (const Named& interface : named_items(*lldp, "interface", "chassis")) {
        Neighbour& neighbour = neighbours_.emplace_back(neighbour_on(interface));
        neighbour.file = file;
        neighbour.reporter = name;
      }
  }

  /// The id is what tells switches apart: a name may be missing, or a default that many have.
  [[nodiscard]] std::map<std::string, std::string> chassis_names() const {
    std::map<std::string, std::string> names;
    for (const Neighbour& neighbour : neighbours_)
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
    return names;
  }

  std::vector<Neighbour> neighbours_;
  std::set<std::string> reporters_;
};

}  // namespace

bool marks_lldp(std::string_view line) { return line.starts_with('{'); }

Assembly read_lldp(TextFiles files, const Parameters& parameters) {
  LldpReader reader;
  for (const TextFile& file : files) reader.read(file);
  return std::move(reader).assemble(parameters);
}

}  // namespace crosstalk
