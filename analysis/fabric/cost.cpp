#include "analysis/fabric/cost.hpp"

#include <cmath>
#include <set>

#include "core/text.hpp"
#include "topology/fabric_parameters.hpp"

namespace crosstalk {
namespace {

std::vector<std::pair<std::string, std::optional<std::int64_t>>> by_name(const PartCounts& counts) {
  return {{"switch", counts.switches},
          {"switch-port", counts.switch_ports},
          {"cable", counts.cables},
          {"transceiver", counts.transceivers},
          {"nic", counts.nics}};
}

std::int64_t count_adapters(const Fabric& fabric) {
  std::set<std::pair<int, std::string>> with_ports;
  std::int64_t others = 0;
  for (const Fabric::Nic& nic : fabric.nics)
    if (nic.port == 0)
      ++others;
    else
      with_ports.emplace(nic.host, nic.guid != 0 ? std::to_string(nic.guid) : nic.device);
  return others + std::ssize(with_ports);
}

double parse_value(std::string_view text) {
  constexpr double largest = 1e12;
  const auto value = to_real(text);
  if (!value || *value < 0 || *value > largest)
    throw InputError("'{}' is not a plain number such as 694 or 8.5", text);
  return *value;
}

}  // namespace

PartCounts count_parts(const Fabric& fabric) {
  PartCounts counts{.nics = count_adapters(fabric)};
  std::vector<int> cabled(fabric.node_count());
  std::int64_t cables = 0;
  for (const Fabric::Link& link : fabric.links) {
    if (link.notional) continue;
    ++cables;
    ++cabled[link.lower];
    ++cabled[link.upper];
  }
  std::int64_t ports = 0;
  for (int node = fabric.nic_count(); node < fabric.node_count(); ++node) {
    const Fabric::Switch& one = fabric.switch_at(node);
    if (one.notional) continue;
    ++counts.switches;
    ports += std::max(one.ports, cabled[node]);
    if (one.ports == 0) counts.counts_idle_ports = false;
  }
  if (fabric.cables_known || counts.counts_idle_ports) counts.switch_ports = ports;
  if (!fabric.cables_known) return counts;
  counts.cables = cables;
  counts.transceivers = 2 * cables;
  return counts;
}

PartValues parse_part_values(std::string_view text) {
  std::vector<std::string> parts;
  for (const auto& part : by_name({})) parts.push_back(part.first);
  const Parameters parameters(text, parts);
  PartValues values;
  for (const std::string& part : parts)
    if (parameters.has(part)) values[part] = parameters.get(part, parse_value);
  return values;
}

PartsTotal total_of(const PartCounts& counts, const PartValues& values) {
  PartsTotal sum;
  for (const auto& [part, count] : by_name(counts)) {
    const auto value = values.find(part);
    if (value == values.end()) continue;
    if (!count)
      throw InputError("the fabric does not say how many {}s it has; add cables=N to it", part);
    sum.lines.push_back({part, *count, value->second});
    sum.total += static_cast<double>(*count) * value->second;
  }
  return sum;
}

std::string format_amount(double amount) {
  if (amount < 1000 && amount != std::round(amount)) return fmt::format("{:.2f}", amount);
  std::string digits = fmt::format("{:.0f}", amount);
  for (auto place = std::ssize(digits) - 3; place > 0; place -= 3) digits.insert(place, ",");
  return digits;
}

}  // namespace crosstalk
