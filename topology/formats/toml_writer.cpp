#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "core/text.hpp"
#include "topology/formats/toml.hpp"

namespace crosstalk {
namespace {

std::string in_quotes(std::string_view text) {
  std::ostringstream quoted;
  quoted << toml::toml_formatter(toml::value<std::string>(text),
                                 toml::format_flags::allow_unicode_strings);
  return quoted.str();
}

/// The settings of one table. Those that are empty, zero or false are left out.
class Settings {
 public:
  Settings& raw(std::string_view key, std::string_view value) {
    lines_.push_back(fmt::format("{} = {}", key, value));
    return *this;
  }
  Settings& text(std::string_view key, std::string_view value) {
    return value.empty() ? *this : raw(key, in_quotes(value));
  }
  Settings& number(std::string_view key, int value) {
    return value == 0 ? *this : raw(key, std::to_string(value));
  }
  Settings& flag(std::string_view key, bool value) { return value ? raw(key, "true") : *this; }
  Settings& guid(std::string_view key, std::uint64_t value) {
    return value == 0 ? *this : text(key, fmt::format("{:#018x}", value));
  }
  Settings& rate(std::string_view key, std::optional<Rate> value) {
    if (!value) return *this;
    const bool is_slow = value->bits_per_second < 1e9;
    return text(key, fmt::format("{}{}bps", value->bits_per_second / (is_slow ? 1e6 : 1e9),
                                 is_slow ? 'M' : 'G'));
  }
  template <class Item>
  Settings& list(std::string_view key, const std::vector<Item>& items) {
    return items.empty() ? *this : raw(key, fmt::format("[{}]", fmt::join(items, ", ")));
  }

  [[nodiscard]] std::string lines() const { return join(lines_, "\n") + '\n'; }
  [[nodiscard]] std::string inline_table() const { return "{" + join(lines_) + "}"; }

 private:
  std::vector<std::string> lines_;
};

Settings host_settings(const Fabric& fabric, const Fabric::Host& host) {
  std::vector<std::string> nics;
  for (const Fabric::Nic& nic : std::span(fabric.nics).subspan(host.first_nic, host.nic_count))
    nics.push_back(Settings()
                       .text("device", nic.device)
                       .number("port", nic.port)
                       .number("lid", nic.lid)
                       .guid("guid", nic.guid)
                       .guid("port-guid", nic.port_guid)
                       .inline_table());
  const bool are_plain = std::ranges::count(nics, "{}") == host.nic_count;
  return Settings()
      .text("name", host.name)
      .raw("nics",
           are_plain ? std::to_string(host.nic_count) : "[\n  " + join(nics, ",\n  ") + ",\n]");
}

Settings switch_settings(const Fabric::Switch& one) {
  std::vector<std::string> addresses = one.addresses;
  for (std::string& address : addresses) address = in_quotes(address);
  return Settings()
      .text("name", one.name)
      .number("tier", one.tier)
      .number("ports", one.ports)
      .flag("notional", one.notional)
      .guid("guid", one.guid)
      .list("addresses", addresses)
      .list("routes", std::vector<int>(one.port_by_lid.begin(), one.port_by_lid.end()));
}

Settings link_settings(const Fabric& fabric, std::size_t index) {
  const Fabric::Link& link = fabric.links[index];
  const Fabric::Ports ports = fabric.ports.empty() ? Fabric::Ports{} : fabric.ports[index];
  return Settings()
      .text("from", fabric.node_name(link.lower))
      .text("from-port", ports.lower)
      .text("to", fabric.node_name(link.upper))
      .text("to-port", ports.upper)
      .rate("rate", link.rate)
      .flag("notional", link.notional);
}

}  // namespace

std::string fabric_toml(const Fabric& fabric) {
  Settings top;
  top.text("forwarding", name_of(fabric.forwarding))
      .flag("routes-by-destination", fabric.routes_by_destination)
      .rate("in-host", fabric.in_host_rate)
      .list("torus", fabric.torus_shape);
  if (!fabric.cables_known) top.raw("cables-known", "false");
  std::string text = "# A Crosstalk fabric.\n";
  for (const std::string& note : fabric.notes) text += "# " + note + '\n';
  text += top.lines();
  for (const Fabric::Host& host : fabric.hosts)
    text += "\n[[host]]\n" + host_settings(fabric, host).lines();
  for (const Fabric::Switch& one : fabric.switches)
    text += "\n[[switch]]\n" + switch_settings(one).lines();
  for (std::size_t link = 0; link < fabric.links.size(); ++link)
    text += "\n[[link]]\n" + link_settings(fabric, link).lines();
  return text;
}

}  // namespace crosstalk
