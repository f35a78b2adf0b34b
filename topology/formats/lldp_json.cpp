#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/nesting.hpp"
#include "core/text.hpp"
#include "topology/formats/formats.hpp"
#include "topology/formats/lldp.hpp"

namespace crosstalk {
namespace {

using Json = nlohmann::json;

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

bool claims_station(const Json& chassis) {
  return std::ranges::any_of(items(chassis, "capability"), [](const Json* capability) {
    return text_at(*capability, "type") == "Station" &&
           capability->value("enabled", Json()) == true;
  });
}

std::string port_name(const Json& port) {
  const auto ids = items(port, "id");
  return lldp_port_name(ids.empty() ? "" : text_at(*ids.front(), "type"), text_at(port, "id"),
                        text_at(port, "descr"));
}

LldpNeighbour neighbour_on(const Named& interface) {
  const auto chassis = named_items(*interface.body, "chassis", "id");
  const auto ports = items(*interface.body, "port");
  if (chassis.empty() || ports.empty() || text_at(*chassis.front().body, "id").empty())
    throw InputError("the neighbour on '{}' has no chassis ID or no port", interface.name);
  const Json& body = *chassis.front().body;
  LldpNeighbour neighbour{.interface = interface.name,
                          .chassis_id = text_at(body, "id"),
                          .name = chassis.front().name,
                          .port = port_name(*ports.front()),
                          .is_station = claims_station(body)};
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

  LldpNeighbours neighbours;

 private:
  static std::string own_name(const Json& root, const std::string& path) {
    for (const Json* wrapper : items(root, "lldp_loc_chassis"))
      for (const Json* local : items(*wrapper, "local-chassis"))
        for (const Named& chassis : named_items(*local, "chassis", "id"))
          if (!chassis.name.empty()) return chassis.name;
    return std::filesystem::path(path).stem();
  }

  void read_machine(const std::string& file, const std::string& name, const Json& output) {
    neighbours.add_reporter(name);
    for (const Json* lldp : items(output, "lldp"))
      for (const Named& interface : named_items(*lldp, "interface", "chassis")) {
        LldpNeighbour neighbour = neighbour_on(interface);
        neighbour.file = file;
        neighbour.reporter = name;
        neighbours.add(std::move(neighbour));
      }
  }
};

}  // namespace

bool marks_lldp(std::string_view line) { return line.starts_with('{'); }

Assembly read_lldp(TextFiles files, const Parameters& parameters) {
  LldpReader reader;
  for (const TextFile& file : files) reader.read(file);
  return std::move(reader.neighbours).assemble(parameters);
}

}  // namespace crosstalk
