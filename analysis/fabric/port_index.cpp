#include "analysis/fabric/port_index.hpp"

#include <algorithm>

#include "core/csv.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// One tool's swp7 is another's 7, but Ethernet4 is not swp4.
bool is_same_port(const std::string& one, const std::string& other) {
  const auto number_in = [](const std::string& name) {
    return to_integer(name.substr(std::min(name.find_first_of("0123456789"), name.size())));
  };
  return lower(one) == lower(other) ||
         ((to_integer(one) || to_integer(other)) && number_in(one) == number_in(other));
}

/// "swp#s#" for swp7s0. A cage's "1/2" is not in the style of the chip's "2".
std::string port_style(const std::string& port) {
  std::string style;
  for (const char letter : lower(port))
    if (letter < '0' || letter > '9')
      style += letter;
    else if (!style.ends_with('#'))
      style += '#';
  return style;
}

/// For names in two styles. A chip's own number may mean any cage, and swp7 may mean swp7s0.
bool may_be_restyled(const std::string& planned, const std::string& polled) {
  return to_integer(polled) || first_number_in(planned) == first_number_in(polled);
}

}  // namespace

PortAliases parse_port_aliases(std::string_view text, std::string_view file) {
  const std::vector<std::string> headings{"polled_switch", "polled_port", "switch", "port"};
  const std::vector<CsvRow> rows = parse_csv(text, file);
  std::vector<std::size_t> columns;
  for (const std::string& heading : headings) {
    const std::vector<std::string> first =
        rows.empty() ? std::vector<std::string>{} : rows.front().cells;
    const auto column =
        std::ranges::find(first, heading, [](const std::string& cell) { return lower(cell); });
    if (column == first.end())
      throw InputError("{}: the first row must have the headings {}", file, join(headings));
    columns.push_back(column - first.begin());
  }
  PortAliases aliases;
  for (auto row = rows.begin() + 1; row != rows.end(); ++row) {
    std::vector<std::string> cells;
    cells.reserve(columns.size());
    for (const std::size_t column : columns)
      cells.push_back(column < row->cells.size() ? row->cells[column] : "");
    if (cells[0].empty() || cells[2].empty() || cells[1].empty() != cells[3].empty())
      throw InputError("{}:{}: a row has both switches, and both ports or neither", file,
                       row->line);
    if (!aliases.try_emplace({cells[0], cells[1]}, PortName{cells[2], cells[3]}).second)
      throw InputError("{}:{}: {} comes twice", file, row->line,
                       PortName{cells[0], cells[1]}.text());
  }
  return aliases;
}

PortIndex::PortIndex(const Fabric& fabric, PortAliases aliases)
    : fabric_(fabric), adjacency_(fabric), aliases_(std::move(aliases)) {
  const auto add = [&](int node, std::uint64_t guid, int lid) {
    if (guid != 0) nodes_.emplace(fmt::format("({:#x})", guid), node);
    if (lid != 0) nodes_.emplace(fmt::format("lid {}", lid), node);
  };
  for (int nic = 0; nic < fabric.nic_count(); ++nic)
    add(nic, fabric.nics[nic].port_guid, fabric.nics[nic].lid);
  for (const Fabric::Host& host : fabric.hosts) hosts_.add(host.name);
  for (int node = fabric.nic_count(); node < fabric.node_count(); ++node) {
    const Fabric::Switch& each = fabric.switch_at(node);
    add(node, each.guid, each.lid);
    switches_.add(each.name);
    for (const std::string& address : each.addresses) nodes_.emplace(address, node);
  }
}

std::optional<int> PortIndex::find_node(const PortName& polled) const {
  std::string name = polled.device;
  if (const auto guid = name.rfind(" (0x"); guid != std::string::npos) {
    if (const auto found = nodes_.find(name.substr(guid + 1)); found != nodes_.end())
      return found->second;
    name.resize(guid);
  }
  // Prometheus's `instance` ends in a TCP port.
  for (const std::string& each : {name, name.substr(0, name.rfind(':'))}) {
    if (const auto found = nodes_.find(each); found != nodes_.end()) return found->second;
    if (const auto found = switches_.find(each); found.size() == 1)
      return fabric_.node_of_switch(found.front());
  }
  // An adapter describes itself as "gpu002 mlx5_1".
  const auto parts = words(name);
  const auto hosts = parts.empty() ? std::vector<int>{} : hosts_.find(parts.front());
  if (hosts.size() != 1) return std::nullopt;
  const Fabric::Host& host = fabric_.hosts[hosts.front()];
  const std::string device = parts.size() > 1 ? std::string(parts.back()) : polled.port;
  for (int nic = host.first_nic; nic < host.first_nic + host.nic_count; ++nic)
    if (fabric_.nics[nic].device == device ||
        (host.nic_count == 1 && fabric_.nics[nic].device.empty()))
      return nic;
  return std::nullopt;
}

PortIndex::Found PortIndex::find(PortName polled) const {
  const auto alias = aliases_.find({polled.device, polled.port});
  if (alias != aliases_.end())
    polled = alias->second;
  else if (const auto whole = aliases_.find({polled.device, ""}); whole != aliases_.end())
    polled.device = whole->second.device;
  Found found{find_node(polled)};
  if (!found.node || polled.port.empty()) return found;
  const auto cables = adjacency_.all(*found.node);
  if (fabric_.is_nic(*found.node) && cables.size() == 1) return {found.node, cables.front().link};
  bool has_its_style = false;
  // A name that the user's table gives may be that of a cabled port.
  bool may_be_cabled = alias != aliases_.end();
  for (const auto& cable : cables) {
    const std::string port = port_name(fabric_, cable.link, *found.node).port;
    if ((!port.empty() && is_same_port(port, polled.port)) ||
        polled.port == fabric_.link_name(cable.link))
      return {found.node, cable.link};
    if (port.empty()) continue;
    if (port_style(port) == port_style(polled.port))
      has_its_style = true;
    else if (may_be_restyled(port, polled.port))
      may_be_cabled = true;
  }
  found.is_uncabled = has_its_style && !may_be_cabled;
  return found;
}

}  // namespace crosstalk
