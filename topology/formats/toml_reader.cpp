#include <toml++/toml.h>

#include <algorithm>
#include <set>

#include "core/nesting.hpp"
#include "core/text.hpp"
#include "topology/fabric_structure.hpp"
#include "topology/formats/formats.hpp"
#include "topology/formats/infiniband.hpp"

namespace crosstalk {
namespace {

/// One table, whose errors carry the line of the value at fault.
class Table {
 public:
  Table(const std::string& file, const toml::table& table, std::string_view keys)
      : file_(file), table_(table) {
    const auto listed = words(keys);
    for (const auto& entry : table) {
      const std::string key = lower(entry.first.str());
      if (std::ranges::count(listed, key) == 0)
        located(origin(entry.second), [&] {
          refuse_unknown("key", key, {listed.begin(), listed.end()});
        });
      if (!values_.emplace(key, &entry.second).second)
        throw InputError("{}: {} is there twice, in different letter case; spell it one way",
                         origin(entry.second), key);
    }
  }

  [[nodiscard]] std::string origin() const { return origin(table_); }
  [[nodiscard]] bool has(const std::string& key) const { return values_.contains(key); }
  [[nodiscard]] bool has_list(const std::string& key) const {
    return has(key) && values_.at(key)->is_array();
  }

  template <class Parse>
  auto get(const std::string& key, Parse parse) const {
    if (!has(key)) throw InputError("{}: {} is missing", origin(), key);
    return parsed(key, *values_.at(key), parse);
  }
  template <class Parse>
  auto find(const std::string& key, Parse parse) const {
    return has(key) ? std::optional(get(key, parse)) : std::nullopt;
  }
  template <class Parse>
  auto list(const std::string& key, Parse parse) const {
    std::vector<decltype(parse(""))> items;
    if (has_list(key))
      for (const toml::node& item : *values_.at(key)->as_array())
        items.push_back(parsed(key, item, parse));
    else if (has(key))
      items.push_back(get(key, parse));
    return items;
  }

  [[nodiscard]] std::vector<Table> tables(const std::string& key, std::string_view keys) const {
    std::vector<Table> found;
    if (!has(key)) return found;
    const toml::node& node = *values_.at(key);
    if (!node.is_array_of_tables())
      throw InputError("{}: expected a list of tables; begin each with [[{}]], in double brackets",
                       origin(node), key);
    for (const toml::node& item : *node.as_array())
      found.emplace_back(file_, *item.as_table(), keys);
    return found;
  }

 private:
  [[nodiscard]] std::string origin(const toml::node& node) const {
    return fmt::format("{}:{}", file_, node.source().begin.line);
  }

  template <class Parse>
  auto parsed(const std::string& key, const toml::node& node, Parse parse) const {
    try {
      if (const auto* text = node.as_string()) return parse(text->get());
      if (const auto* number = node.as_integer()) return parse(std::to_string(number->get()));
      if (const auto* flag = node.as_boolean()) return parse(flag->get() ? "true" : "false");
      throw InputError("expected a string, a whole number, true or false");
    } catch (const InputError& error) {
      throw InputError("{}: {}: {}", origin(node), key, error.what());
    }
  }

  const std::string& file_;
  const toml::table& table_;
  std::map<std::string, const toml::node*> values_;
};

std::string parse_name(std::string_view text) {
  check_name(text);
  return std::string(text);
}

auto between(int least, int most) {
  return [=](std::string_view text) { return static_cast<int>(parse_integer(text, least, most)); };
}

std::uint64_t parse_guid(std::string_view text) {
  const auto guid = to_hexadecimal(text);
  if (!guid || !text.starts_with("0x"))
    throw InputError("a GUID is written in quotes, as \"0x0002c90300a1b2c3\"");
  return *guid;
}

class TomlReader {
 public:
  Assembly read(const Table& root) && {
    assembly_.keeps_order = true;
    Fabric& fabric = assembly_.fabric;
    fabric.forwarding = root.find("forwarding", parse_forwarding).value_or(Forwarding::ecmp);
    fabric.routes_by_destination =
        root.find("routes-by-destination", parse_boolean).value_or(false);
    fabric.cables_known = root.find("cables-known", parse_boolean).value_or(true);
    fabric.in_host_rate = root.find("in-host", parse_rate);
    fabric.torus_shape = root.list("torus", between(1, most_ranks));
    const auto rate = root.find("rate", parse_rate);
    for (const Table& host : root.tables("host", "name names nics")) read_hosts(host);
    for (const Table& one :
         root.tables("switch", "name names tier ports notional guid addresses routes"))
      read_switches(one);
    for (const Table& link : root.tables("link", "from from-port to to-port rate count notional"))
      read_link(link, rate);
    return std::move(assembly_);
  }

 private:
  static std::vector<std::string> names_in(const Table& table) {
    if (table.has("names") && table.has("name"))
      throw InputError("{}: give name or names, not both", table.origin());
    return table.has("names") ? table.get("names", parse_host_list)
                              : std::vector{table.get("name", parse_name)};
  }

  void declare(const std::string& name, Assembly::Part part) {
    if (!parts_.emplace(name, part).second) throw InputError("the name {} is used twice", name);
  }

  static std::vector<Fabric::Nic> nics_in(const Table& host) {
    if (!host.has_list("nics"))
      return std::vector<Fabric::Nic>(host.find("nics", between(1, most_ranks)).value_or(1));
    std::vector<Fabric::Nic> nics;
    for (const Table& nic : host.tables("nics", "device port lid guid port-guid"))
      nics.push_back({.device = nic.find("device", parse_name).value_or(""),
                      .port = nic.find("port", between(0, highest_port)).value_or(0),
                      .lid = nic.find("lid", between(0, highest_lid)).value_or(0),
                      .guid = nic.find("guid", parse_guid).value_or(0),
                      .port_guid = nic.find("port-guid", parse_guid).value_or(0)});
    return nics;
  }

  void read_hosts(const Table& table) {
    const std::vector<std::string> names = names_in(table);
    const std::vector<Fabric::Nic> nics = nics_in(table);
    located(table.origin(), [&] {
      check_fabric_size(std::ssize(names) * std::ssize(nics), 0);
      for (const std::string& name : names) {
        if (!hosts_.insert(lower(name)).second) throw InputError("the name {} is used twice", name);
        for (std::size_t rail = 0; rail < nics.size(); ++rail) {
          const Assembly::Part nic = assembly_.add_nic(name, nics[rail]);
          declare(fmt::format("{}/{}", name, rail), nic);
          if (nics.size() == 1) declare(name, nic);
        }
      }
    });
  }

  void read_switches(const Table& table) {
    const std::vector<int> routes = table.list("routes", between(0, highest_port));
    Fabric::Switch added{.tier = table.find("tier", between(1, most_tiers)).value_or(0),
                         .ports = table.find("ports", between(0, most_ranks)).value_or(0),
                         .notional = table.find("notional", parse_boolean).value_or(false),
                         .guid = table.find("guid", parse_guid).value_or(0),
                         .addresses = table.list("addresses", parse_name),
                         .port_by_lid = {routes.begin(), routes.end()}};
    if (table.has("routes") && table.has("names"))
      throw InputError("{}: routes belong to one switch; put it in its own [[switch]] table",
                       table.origin());
    for (const std::string& name : names_in(table)) {
      added.name = name;
      located(table.origin(), [&] { declare(name, assembly_.add_switch(added)); });
    }
  }

  /// A name is looked up whole, and is a list only if nothing has it.
  [[nodiscard]] std::vector<Assembly::Part> parts_named(std::string_view text) const {
    const std::string whole(text);
    std::vector<Assembly::Part> parts;
    for (const std::string& name :
         parts_.contains(whole) ? std::vector{whole} : parse_host_list(text)) {
      if (parts_.contains(name + "/0") && !parts_.contains(name))
        throw InputError("{} has several NICs; name one, as in {}/0", name, name);
      if (!parts_.contains(name)) throw InputError("no [[host]] or [[switch]] is named {}", name);
      parts.push_back(parts_.at(name));
    }
    return parts;
  }

  void read_link(const Table& table, std::optional<Rate> usual_rate) {
    const auto look_up = [&](std::string_view text) { return parts_named(text); };
    const auto lowers = table.get("from", look_up);
    const auto uppers = table.get("to", look_up);
    const int count = table.find("count", between(1, most_ranks)).value_or(1);
    const auto rate = table.has("rate") ? table.find("rate", parse_rate) : usual_rate;
    const std::string from_port = table.find("from-port", parse_name).value_or("");
    const std::string to_port = table.find("to-port", parse_name).value_or("");
    const bool notional = table.find("notional", parse_boolean).value_or(false);
    located(table.origin(), [&] {
      check_fabric_size(0, std::ssize(lowers) * std::ssize(uppers));
      check_fabric_size(0, std::ssize(lowers) * std::ssize(uppers) * count);
      for (const Assembly::Part from : lowers)
        for (const Assembly::Part to : uppers)
          for (int cable = 0; cable < count; ++cable)
            assembly_.add_cable(claim({from, from_port}), claim({to, to_port}), rate, notional);
    });
  }

  Assembly::End claim(Assembly::End end) {
    if (!end.port.empty() && !ports_.emplace(end.part, end.port).second)
      throw InputError("port {} already has a cable", end.port);
    return end;
  }

  Assembly assembly_;
  std::unordered_map<std::string, Assembly::Part> parts_;
  std::set<std::string> hosts_;
  std::set<std::pair<Assembly::Part, std::string>> ports_;
};

}  // namespace

bool marks_toml(std::string_view line) {
  std::string packed = lower(line);
  std::erase_if(packed, [](char letter) { return letter == ' ' || letter == '\t'; });
  return std::ranges::any_of(
      words("[[host [[switch [[link [host [switch [link host=[ switch=[ link=["),
      [&](std::string_view start) { return packed.starts_with(start); });
}

Assembly read_toml(TextFiles files, const Parameters& /*parameters*/) {
  const TextFile& file = files.front();
  if (files.size() > 1)
    throw InputError("{}: a TOML file is a whole fabric; give one", files[1].path);
  check_nesting(file.text, file.path);
  try {
    const toml::table root = toml::parse(file.text);
    return TomlReader().read(
        Table(file.path, root,
              "forwarding routes-by-destination cables-known in-host torus rate host switch link"));
  } catch (const toml::parse_error& error) {
    throw InputError(R"({}:{}: {}; in TOML, names and units go in quotes: rate = "400Gbps")",
                     file.path, error.source().begin.line, error.description());
  }
}

}  // namespace crosstalk
