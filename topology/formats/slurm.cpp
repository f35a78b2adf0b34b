#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "topology/fabric_structure.hpp"
#include "topology/formats/formats.hpp"

namespace crosstalk {
namespace {

using SlurmSettings = std::map<std::string, std::string>;

/// A switch or a block.
struct Unit {
  std::string origin;
  std::string name;
  std::vector<std::string> hosts;
  std::vector<std::string> children;
  int tier = 0;
  Assembly::Part part;
};

/// Blanks may stand around `=` and after a list's commas, and values may be quoted.
SlurmSettings settings_in(std::string_view line) {
  std::vector<std::string> joined;
  for (const auto word : words(line)) {
    const bool continues =
        !joined.empty() &&
        (word.starts_with('=') || joined.back().ends_with('=') ||
         (joined.back().ends_with(',') && word.find('=') == std::string_view::npos));
    (continues ? joined.back() : joined.emplace_back()) += word;
  }
  const std::vector<std::string> known{"switchname", "switches",       "nodes",      "linkspeed",
                                       "level",      "blockname",      "blocksizes", "blocksize",
                                       "blockindex", "aggregatedblock"};
  SlurmSettings settings;
  for (const std::string& word : joined) {
    Assignment assignment = parse_assignment(word);
    const std::string key = lower(assignment.key);
    if (key == "ringname")
      throw InputError("rings are not read; describe one as torus:shape=N,names=HOSTS");
    if (std::ranges::count(known, key) == 0) refuse_unknown("key", assignment.key, known);
    std::erase(assignment.value, '"');
    if (!settings.emplace(key, assignment.value).second)
      throw InputError("{}= is given twice", assignment.key);
  }
  return settings;
}

std::vector<std::string> list_in(const SlurmSettings& settings, const std::string& key) {
  const auto found = settings.find(key);
  if (found == settings.end() || found->second == "(null)") return {};
  return parse_host_list(found->second);
}

class SlurmReader {
 public:
  explicit SlurmReader(const Parameters& parameters)
      : nics_(parameters.count_or("nics", 0)), cables_(parameters.find("cables", parse_counts)) {}

  void read(const TextFile& file) {
    std::string statement;
    for_each_line(file, [&](std::string_view line, int number) {
      statement += trim(line.substr(0, line.find('#')));
      if (statement.ends_with('\\')) return statement.pop_back();
      if (!statement.empty())
        read_statement(settings_in(statement), fmt::format("{}:{}", file.path, number));
      statement.clear();
    });
    if (!statement.empty()) throw InputError("{}: the last line ends in a backslash", file.path);
  }

  Assembly assemble() && {
    assembly_.keeps_order = true;
    for (Unit& unit : units_) located(unit.origin, [&] { find_tier(unit); });
    for (Unit& unit : units_)
      unit.part = located(unit.origin, [&] {
        return assembly_.add_switch({unit.name, unit.tier});
      });
    add_hosts();
    add_uplinks();
    if (has_blocks_) join_blocks();
    Fabric& fabric = assembly_.fabric;
    fabric.cables_known = cables_.has_value();
    if (nics_ == 0)
      fabric.notes.emplace_back(
          "Slurm does not say how many NICs a host has, so one is counted for each of its leaves; "
          "add nics=N.");
    if (!cables_ && !has_blocks_)
      fabric.notes.emplace_back(
          "Slurm does not say how many cables join two switches, so one link stands for them all; "
          "add cables=N, or one number for each tier.");
    return std::move(assembly_);
  }

 private:
  static std::vector<int> parse_counts(std::string_view text) {
    std::vector<int> counts;
    for (const auto part : split(text, ','))
      counts.push_back(static_cast<int>(parse_integer(part, 1, most_ranks)));
    return counts;
  }

  void read_statement(const SlurmSettings& settings, const std::string& origin) {
    if (settings.contains("aggregatedblock")) return;
    if (settings.contains("blocksizes")) {
      block_sizes_ = parse_counts(settings.at("blocksizes"));
      return;
    }
    const bool is_block = settings.contains("blockname");
    if (is_block == settings.contains("switchname"))
      throw InputError("a line begins with SwitchName= or BlockName=");
    if (!units_.empty() && is_block != has_blocks_)
      throw InputError("a file has switches or blocks, not both");
    has_blocks_ = is_block;
    Unit unit{origin, settings.at(is_block ? "blockname" : "switchname")};
    unit.children = list_in(settings, "switches");
    // `scontrol show topology` repeats every descendant on the upper switches.
    if (settings.contains("nodes") && !unit.children.empty() && !settings.contains("level"))
      throw InputError("a switch has Nodes= or Switches=, not both");
    if (unit.children.empty()) unit.hosts = list_in(settings, "nodes");
    if (!is_block && !settings.contains("nodes") && unit.children.empty())
      throw InputError("{} needs Nodes= or Switches=", unit.name);
    listed_hosts_ += std::ssize(unit.hosts);
    listed_children_ += std::ssize(unit.children);
    check_fabric_size(listed_hosts_ * std::max(nics_, 1), listed_children_);
    if (const auto [first, is_new] = unit_named_.emplace(unit.name, units_.size()); !is_new)
      throw InputError("{} was defined before, at {}", unit.name, units_[first->second].origin);
    units_.push_back(std::move(unit));
  }

  Unit& child_named(const std::string& name) {
    const auto found = unit_named_.find(name);
    if (found == unit_named_.end())
      throw InputError("the switch {} has no line of its own; add SwitchName={}", name, name);
    return units_[found->second];
  }

  void find_tier(Unit& top) {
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
  void add_hosts() {
    std::unordered_map<std::string_view, std::vector<const Unit*>> leaves;
    for (const Unit& unit : units_)
      for (const std::string& host : unit.hosts)
        if (auto& own = leaves[host]; own.empty() || own.back() != &unit) own.push_back(&unit);
    for (const Unit& unit : units_)
      located(unit.origin, [&] {
        for (const std::string& host : unit.hosts) add_host(host, std::exchange(leaves[host], {}));
      });
  }

  void add_host(const std::string& host, const std::vector<const Unit*>& leaves) {
    if (leaves.empty()) return;
    const auto nics = nics_ > 0 ? nics_ : std::ssize(leaves);
    if (nics % std::ssize(leaves) != 0)
      throw InputError("{} is under {} leaves, so nics= must be a multiple of that", host,
                       leaves.size());
    for (int nic = 0; nic < nics; ++nic)
      assembly_.add_cable({assembly_.add_nic(host, {})},
                          {leaves[nic * std::ssize(leaves) / nics]->part}, {});
  }

  void add_uplinks() {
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
  void join_blocks() {
    if (cables_)
      throw InputError("cables= cannot be given for blocks, which have no switches above");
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

  int nics_;  ///< 0 if not given
  std::optional<std::vector<int>> cables_;
  std::vector<Unit> units_;
  std::map<std::string, std::size_t> unit_named_;
  std::vector<int> block_sizes_;
  bool has_blocks_ = false;
  std::int64_t listed_hosts_ = 0;
  std::int64_t listed_children_ = 0;
  Assembly assembly_;
};

}  // namespace

bool marks_slurm(std::string_view line) {
  const std::string key = lower(trim(line.substr(0, line.find('='))));
  return key.size() < line.size() &&
         (key == "switchname" || key == "blockname" || key == "blocksizes" || key == "ringname");
}

Assembly read_slurm(TextFiles files, const Parameters& parameters) {
  SlurmReader reader(parameters);
  for (const TextFile& file : files) reader.read(file);
  return std::move(reader).assemble();
}

}  // namespace crosstalk
