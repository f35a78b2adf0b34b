#include "lab/subnet.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr int most_lmc = 7;
constexpr int first_multicast_lid = 0xc000;

/// A port's LIDs are an aligned run, and its leaf sends them all down one cable.
bool tables_have_lmc(const Fabric& fabric, int lmc) {
  return std::ranges::all_of(fabric.nics, [&](const Fabric::Nic& nic) {
    if (nic.leaf < 0) return true;
    const auto& table = fabric.switches[nic.leaf].port_by_lid;
    const int count = 1 << lmc;
    return nic.lid % count == 0 && nic.lid + count <= std::ssize(table) &&
           std::ranges::count(std::span(table).subspan(nic.lid, count), table[nic.lid]) == count;
  });
}

int choose_lmc(const Fabric& fabric, const std::string& given) {
  return located("--lmc", [&] {
    const int asked = given.empty() ? 0 : static_cast<int>(parse_integer(given, 0, most_lmc));
    if (!has_forwarding_tables(fabric)) return asked;
    int lmc = 0;
    while (lmc < most_lmc && tables_have_lmc(fabric, lmc + 1)) ++lmc;
    if (!given.empty() && asked != lmc)
      throw InputError("the fabric's forwarding tables are for an LMC of {}", lmc);
    return lmc;
  });
}

std::vector<std::uint16_t> parse_pkey_table(std::string_view text) {
  std::vector<std::uint16_t> keys;
  for (const std::string_view word : split(text, ',')) {
    const char* const end = word.data() + word.size();
    std::from_chars_result read{};
    if (word.starts_with("0x"))
      read = std::from_chars(word.data() + 2, end, keys.emplace_back(), 16);
    if (read.ec != std::errc{} || read.ptr != end || word.empty())
      throw InputError("'{}' is not a partition key; write 16 bits in hexadecimal, such as 0x8012",
                       word);
  }
  if (std::ssize(keys) > pkey_table_size)
    throw InputError("a port holds at most {} keys", pkey_table_size);
  return keys;
}

void give_pkeys(const Fabric& fabric, std::string_view text, LabSubnet& subnet) {
  const auto equals = text.find('=');
  const bool is_for_all = equals == std::string_view::npos;
  const std::string_view owner = text.substr(0, equals);
  const auto keys = parse_pkey_table(is_for_all ? text : text.substr(equals + 1));
  std::vector<std::string> names;
  bool is_known = false;
  for (int nic = 0; nic < fabric.nic_count(); ++nic) {
    const bool is_named = names.emplace_back(fabric.node_name(nic)) == owner ||
                          fabric.hosts[fabric.nics[nic].host].name == owner;
    if (!is_for_all && !is_named) continue;
    subnet.ports[nic].pkeys = keys;
    is_known = true;
  }
  if (!is_known) refuse_unknown("host or NIC", owner, names);
}

}  // namespace

LabSubnet configure_subnet(const Fabric& fabric, const LabOptions& options) {
  constexpr std::uint64_t first_guid = 0x0002c90300000001;
  LabSubnet subnet{.lmc = choose_lmc(fabric, options.lmc)};
  const int count = 1 << subnet.lmc;
  const bool has_lids =
      std::ranges::any_of(fabric.nics, [](const Fabric::Nic& nic) { return nic.lid != 0; });
  const Adjacency adjacency(fabric);
  std::set<int> lids;
  for (int nic = 0; nic < fabric.nic_count(); ++nic) {
    const Fabric::Nic& known = fabric.nics[nic];
    if (adjacency.all(nic).size() > 1)
      throw InputError("--infiniband: {} has several cables, and an InfiniBand port has one",
                       fabric.node_name(nic));
    const int lid = has_lids ? known.lid : (nic + 1) * count;
    if (lid == 0 || lid % count != 0 || lid >= first_multicast_lid || !lids.insert(lid).second)
      throw InputError(
          "--infiniband: {} cannot have LID {}; with an LMC of {}, each port needs its own "
          "multiple of {} from {} to {}",
          fabric.node_name(nic), lid, subnet.lmc, count, count, first_multicast_lid - count);
    subnet.ports.push_back({lid, known.port_guid != 0 ? known.port_guid : first_guid + nic});
  }
  subnet.sm_lid = *lids.begin();
  for (const std::string& text : options.pkeys)
    located("--pkeys " + text, [&] { give_pkeys(fabric, text, subnet); });
  return subnet;
}

}  // namespace crosstalk
