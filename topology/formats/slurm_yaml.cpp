#include <algorithm>
#include <set>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "topology/formats/formats.hpp"
#include "topology/formats/switch_tree.hpp"

#ifdef CROSSTALK_HAS_YAML
#include <yaml-cpp/yaml.h>
#endif

namespace crosstalk {

bool marks_slurm_yaml(std::string_view line) {
  Scanner scanner(line);
  return scanner.take("-") && scanner.take("topology:");
}

#ifdef CROSSTALK_HAS_YAML
namespace {

/// A missing dash joins two entries into one, and yaml-cpp then finds only the first.
void refuse_repeated_keys(const YAML::Node& entry) {
  std::set<std::string> keys;
  for (const auto& setting : entry)
    if (const auto key = setting.first.as<std::string>(); !keys.insert(key).second)
      throw InputError("{} is given twice; begin each entry with a dash", key);
}

/// A misspelt key would lose its hosts without a word.
void check_yaml_keys(const YAML::Node& entry, const std::vector<std::string>& known) {
  if (!entry.IsMap()) throw InputError("expected keys such as {}", known.front());
  refuse_repeated_keys(entry);
  for (const auto& setting : entry)
    if (const auto key = setting.first.as<std::string>(); std::ranges::count(known, key) == 0)
      refuse_unknown("key", key, known);
}

/// A host list, or a list of them.
std::string yaml_list(const YAML::Node& value) {
  if (!value || value.IsNull()) return "";
  return value.IsSequence() ? join(value.as<std::vector<std::string>>(), ",")
                            : value.as<std::string>();
}

YAML::Node only_document(const std::string& text) {
  const std::vector<YAML::Node> documents = YAML::LoadAll(text);
  for (std::size_t later = 1; later < documents.size(); ++later)
    if (!documents[later].IsNull())
      throw InputError("a second document begins at line {}; list all topologies in one",
                       documents[later].Mark().line + 1);
  return documents.empty() ? YAML::Node() : documents.front();
}

YAML::Node chosen_topology(const YAML::Node& all, const Parameters& parameters) {
  const auto wanted =
      parameters.find("topology", [](std::string_view name) { return std::string(name); });
  std::vector<std::string> names;
  for (const YAML::Node& each : all) {
    names.push_back(each["topology"].as<std::string>());
    refuse_repeated_keys(each);
    if (wanted ? names.back() == *wanted
               : all.size() == 1 || each["cluster_default"].as<bool>(false))
      return each;
  }
  if (wanted) refuse_unknown("topology", *wanted, names);
  throw InputError("none of its topologies is the cluster_default; add topology=NAME, one of {}",
                   join(names));
}

void read_yaml_topology(const YAML::Node& topology, const std::string& path, SwitchTree& tree) {
  const bool is_block = topology["block"].IsDefined();
  if (!is_block && !topology["tree"])
    throw InputError("{}: {} is neither a tree nor blocks; choose another with topology=NAME", path,
                     topology["topology"].as<std::string>());
  const YAML::Node layout = topology[is_block ? "block" : "tree"];
  located(path, [&] {
    check_yaml_keys(layout, is_block ? std::vector<std::string>{"blocks", "block_sizes"}
                                     : std::vector<std::string>{"switches"});
    if (layout["block_sizes"]) tree.set_block_sizes(yaml_list(layout["block_sizes"]));
  });
  const std::string kind = is_block ? "block" : "switch";
  for (const YAML::Node& unit : layout[is_block ? "blocks" : "switches"]) {
    const std::string origin = fmt::format("{}:{}", path, unit.Mark().line + 1);
    located(origin, [&] {
      check_yaml_keys(unit, {kind, "nodes", "children"});
      const auto names_at = [&](const char* key) {
        const std::string list = yaml_list(unit[key]);
        return list.empty() ? std::vector<std::string>() : parse_host_list(list);
      };
      if (unit["nodes"] && unit["children"])
        throw InputError("a switch has nodes or children, not both");
      tree.add({origin, unit[kind].as<std::string>(), names_at("nodes"), names_at("children"),
                is_block});
    });
  }
}

}  // namespace

Assembly read_slurm_yaml(TextFiles files, const Parameters& parameters) {
  SwitchTree tree(parameters);
  for (const TextFile& file : files) try {
      const YAML::Node all = located(file.path, [&] { return only_document(file.text); });
      read_yaml_topology(located(file.path, [&] { return chosen_topology(all, parameters); }),
                         file.path, tree);
    } catch (const YAML::Exception& error) {
      throw InputError("{}:{}: this is not Slurm's topology.yaml: {}", file.path,
                       std::max(error.mark.line, 0) + 1, error.msg);
    }
  return std::move(tree).assemble();
}
#else
Assembly read_slurm_yaml(TextFiles files, const Parameters& /*parameters*/) {
  throw InputError(
      "{}: this program was built without yaml-cpp; give the output of `scontrol show topology`",
      files.front().path);
}
#endif

}  // namespace crosstalk
