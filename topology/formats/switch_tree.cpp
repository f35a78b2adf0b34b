#include "topology/formats/switch_tree.hpp"

#include <algorithm>

#include "core/lists.hpp"
#include "topology/fabric_structure.hpp"

namespace crosstalk {
namespace {

std::vector<int> parse_counts(std::string_view text) {
  std::vector<int> counts;
  for (const auto part : split(text, ','))
    counts.push_back(static_cast<int>(parse_integer(part, 1, most_ranks)));
  return counts;
}

}  // namespace

SwitchTree::SwitchTree(const Parameters& parameters)
    : nics_(parameters.count_or("nics", 0)), cables_(parameters.find("cables", parse_counts)) {}

void SwitchTree::set_block_sizes(std::string_view sizes) { block_sizes_ = parse_counts(sizes); }

void SwitchTree::add(Unit unit) {
  if (!units_.empty() && unit.is_block != has_blocks_)
    throw InputError("a file has switches or blocks, not both");
  has_blocks_ = unit.is_block;
  listed_hosts_ += std::ssize(unit.hosts);
  listed_children_ += std::ssize(unit.children);
  check_fabric_size(listed_hosts_ * std::max(nics_, 1), listed_children_);
  if (const auto [first, is_new] = unit_named_.emplace(unit.name, units_.size()); !is_new)
    throw InputError("{} was defined before, at {}", unit.name, units_[first->second].origin);
  units_.push_back(std::move(unit));
}

Assembly SwitchTree::assemble() && {
  assembly_.keeps_order = true;
  for (Unit& unit : units_) located(unit.origin, [&] { find_tier(unit); });
  for (Unit& unit : units_)
    unit.part = located(unit.origin, [&] { return assembly_.add_switch({unit.name, unit.tier}); });
  add_hosts();
  add_uplinks();
  if (has_blocks_) join_blocks();
  Fabric& fabric = assembly_.fabric;
  fabric.cables_known = cables_.has_value();
  if (nics_ == 0)
    fabric.notes.emplace_back(
        "The file does not say how many NICs a host has, so one is counted for each of its leaves; "
        "add nics=N.");
  if (!cables_ && !has_blocks_)
    fabric.notes.emplace_back(
        "The file does not say how many cables join two switches, so one link stands for them all; "
        "add cables=N, or one number for each tier.");
  return std::move(assembly_);
}

SwitchTree::Unit& SwitchTree::child_named(const std::string& name) {
  const auto found = unit_named_.find(name);
  if (found == unit_named_.end())
    throw InputError("the switch {} is named as a child, and is not defined", name);
  return units_[found->second];
}

void SwitchTree::find_tier(Unit& top) {
  std::vector<Unit*> path{&top};
  while (!path.empty()) {
    Unit& unit = *path.back();
    if (std::ssize(path) > most_tiers)
      throw InputError("{} is its own descendant, or has over {} tiers below it", top.name,
                       most_tiers);
    int tier = 1;
    for (const std::string& name : unit.children) {
      Unit& child = child_named(name);
      tier = child.tier == 0 ? 0 : std::max(tier, child.tier + 1);
      if (tier != 0) continue;
      path.push_back(&child);
      break;
    }
    unit.tier = tier;
    if (tier != 0) path.pop_back();
  }
}

/// A host under several leaves has an equal run of its NICs on each.
void SwitchTree::add_hosts() {
  std::unordered_map<std::string_view, std::vector<const Unit*>> leaves;
  for (const Unit& unit : units_)
    for (const std::string& host : unit.hosts)
      if (auto& own = leaves[host]; own.empty() || own.back() != &unit) own.push_back(&unit);
  for (const Unit& unit : units_)
    located(unit.origin, [&] {
      for (const std::string& host : unit.hosts) add_host(host, std::exchange(leaves[host], {}));
    });
}

void SwitchTree::add_host(const std::string& host, const std::vector<const Unit*>& leaves) {
  if (leaves.empty()) return;
  const auto nics = nics_ > 0 ? nics_ : std::ssize(leaves);
  if (nics % std::ssize(leaves) != 0)
    throw InputError("{} is under {} leaves, so nics= must be a multiple of that", host,
                     leaves.size());
  for (int nic = 0; nic < nics; ++nic)
    assembly_.add_cable({assembly_.add_nic(host, {})},
                        {leaves[nic * std::ssize(leaves) / nics]->part}, {});
}

void SwitchTree::add_uplinks() {
  const std::vector<int> counts = cables_.value_or(std::vector{1});
  const auto cables_above = [&](const Unit& child) {
    return counts[std::min<std::size_t>(child.tier, counts.size()) - 1];
  };
  std::int64_t total = 0;
  for (const Unit& unit : units_)
    for (const std::string& name : unit.children) total += cables_above(child_named(name));
  check_fabric_size(0, total);
  for (const Unit& unit : units_)
    for (const std::string& name : unit.children)
      for (int cable = 0; cable < cables_above(child_named(name)); ++cable)
        assembly_.add_cable({child_named(name).part}, {unit.part}, {});
}

/// Neighbouring blocks make the larger ones of BlockSizes=, and some network joins them all.
void SwitchTree::join_blocks() {
  if (cables_) throw InputError("cables= cannot be given for blocks, which have no switches above");
  std::vector<Assembly::Part> below;
  below.reserve(units_.size());
  for (const Unit& unit : units_) below.push_back(unit.part);
  for (std::size_t level = 1; below.size() > 1; ++level) {
    const bool is_sized = level < block_sizes_.size() && level < most_tiers - 1;
    const std::size_t run =
        is_sized ? std::max(block_sizes_[level] / block_sizes_[level - 1], 1) : below.size();
    std::vector<Assembly::Part> above;
    for (std::size_t i = 0; i < below.size(); ++i) {
      if (i % run == 0)
        above.push_back(assembly_.add_switch(
            {.name = is_sized ? fmt::format("blocks{}.{}", level + 1, above.size()) : "network",
             .tier = static_cast<int>(level) + 1,
             .notional = true}));
      assembly_.add_cable({below[i]}, {above.back()}, {}, true);
    }
    below = std::move(above);
  }
  assembly_.fabric.notes.emplace_back(
      "Each block is counted as a switch. The network between blocks is not described; add "
      "uplink=RATE for a block's total uplink bandwidth.");
}

}  // namespace crosstalk
