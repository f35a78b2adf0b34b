#include <algorithm>
#include <filesystem>
#include <map>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "topology/formats/formats.hpp"
#include "topology/formats/switch_tree.hpp"

namespace crosstalk {
namespace {

using SlurmSettings = std::map<std::string, std::string>;

/// Blanks may stand around `=` and after a list's commas, and values may be quoted.
SlurmSettings settings_in(std::string_view line) {
  std::vector<std::string> joined;
  for (const auto word : words(line)) {
    const bool continues =
        !joined.empty() &&
        (word.starts_with('=') || ((joined.back().ends_with('=') || joined.back().ends_with(',')) &&
                                   word.find('=') == std::string_view::npos));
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

void read_statement(const SlurmSettings& settings, const std::string& origin, SwitchTree& tree) {
  if (settings.contains("aggregatedblock")) return;
  if (settings.contains("blocksizes")) {
    if (settings.size() > 1) throw InputError("BlockSizes= takes a line of its own");
    return tree.set_block_sizes(settings.at("blocksizes"));
  }
  const bool is_block = settings.contains("blockname");
  if (is_block == settings.contains("switchname"))
    throw InputError("a line begins with SwitchName= or BlockName=");
  SwitchTree::Unit unit{.origin = origin,
                        .name = settings.at(is_block ? "blockname" : "switchname"),
                        .children = list_in(settings, "switches"),
                        .is_block = is_block};
  // `scontrol show topology` repeats every descendant on the upper switches.
  if (settings.contains("nodes") && !unit.children.empty() && !settings.contains("level"))
    throw InputError("a switch has Nodes= or Switches=, not both");
  if (unit.children.empty()) unit.hosts = list_in(settings, "nodes");
  if (!is_block && !settings.contains("nodes") && unit.children.empty())
    throw InputError("{} needs Nodes= or Switches=", unit.name);
  tree.add(std::move(unit));
}

std::optional<std::string_view> included_path(std::string_view line) {
  const auto parts = words(line.substr(0, line.find('#')));
  return parts.size() == 2 && lower(parts[0]) == "include" ? std::optional(parts[1]) : std::nullopt;
}

class SlurmReader {
 public:
  explicit SlurmReader(const Parameters& parameters) : tree(parameters) {}

  void read(const TextFile& file, int depth = 0) {
    std::string statement;
    for_each_line(file, [&](std::string_view line, int number) {
      statement += trim(line.substr(0, line.find('#')));
      if (statement.ends_with('\\')) return statement.pop_back();
      if (const auto path = included_path(statement))
        read(open_included(file, *path, depth), depth + 1);
      else if (!statement.empty())
        read_statement(settings_in(statement), fmt::format("{}:{}", file.path, number), tree);
      statement.clear();
    });
    if (!statement.empty()) throw InputError("{}: the last line ends in a backslash", file.path);
  }

  SwitchTree tree;

 private:
  TextFile open_included(const TextFile& file, std::string_view name, int depth) {
    constexpr int deepest = 8;
    constexpr int most = 4096;
    if (depth == deepest || ++included_ > most)
      throw InputError("{} includes itself, or too much is included", name);
    const std::string path = std::filesystem::path(file.path).parent_path() / name;
    return {path, file.read_other(path), file.read_other};
  }

  int included_ = 0;
};

}  // namespace

bool marks_slurm(std::string_view line) {
  const std::string key = lower(trim(line.substr(0, line.find('='))));
  return included_path(line) ||
         (key.size() < line.size() &&
          (key == "switchname" || key == "blockname" || key == "blocksizes" || key == "ringname"));
}

Assembly read_slurm(TextFiles files, const Parameters& parameters) {
  SlurmReader reader(parameters);
  for (const TextFile& file : files) reader.read(file);
  return std::move(reader.tree).assemble();
}

}  // namespace crosstalk
