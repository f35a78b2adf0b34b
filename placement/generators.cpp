#include "placement/generators.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr std::int64_t most_links = 8 * std::int64_t{most_ranks};

class Parameters {
 public:
  Parameters(std::string_view text, const std::vector<std::string>& known) {
    if (trim(text).empty()) return;
    for (const auto part : split_assignments(text)) {
      const Assignment assignment = parse_assignment(part);
      const std::string key = lower(assignment.key);
      if (std::ranges::find(known, key) == known.end()) refuse_unknown("parameter", key, known);
      if (!values_.emplace(key, assignment.value).second)
        throw InputError("{}= is given twice", key);
    }
  }

  [[nodiscard]] bool has(const std::string& key) const { return values_.contains(key); }

  template <class Parse>
  auto get(const std::string& key, Parse parse) const {
    if (!has(key)) throw InputError("{}= is missing", key);
    return located(key, [&] { return parse(values_.at(key)); });
  }

  [[nodiscard]] int count(const std::string& key, int least = 1) const {
    return static_cast<int>(
        get(key, [&](std::string_view text) { return parse_integer(text, least, most_ranks); }));
  }

 private:
  std::map<std::string, std::string> values_;
};

/// Adds `count` numbered nodes, and gives the index of the first.
int add_nodes(Fabric& fabric, std::string_view stem, int count, bool is_host) {
  const int first = static_cast<int>(fabric.nodes.size());
  for (int i = 0; i < count; ++i) fabric.nodes.push_back({fmt::format("{}{}", stem, i), is_host});
  return first;
}

void name_hosts(Fabric& fabric, const std::vector<std::string>& names) {
  if (std::ssize(names) != fabric.host_count())
    throw InputError("names= lists {}, but hosts={}", counted(std::ssize(names), "host"),
                     fabric.host_count());
  for (std::size_t host = 0; host < names.size(); ++host) fabric.nodes[host].name = names[host];
  std::set<std::string_view> seen;
  for (const Fabric::Node& node : fabric.nodes)
    if (!seen.insert(node.name).second) throw InputError("the name {} is used twice", node.name);
}

Fabric fat_tree(std::string_view text) {
  const Parameters parameters(text, {"hosts", "leaves", "spines", "rate", "uplink", "names"});
  const int hosts = parameters.count("hosts");
  const int leaves = parameters.count("leaves");
  const int spines = leaves == 1 && !parameters.has("spines")
                         ? 0
                         : parameters.count("spines", leaves == 1 ? 0 : 1);
  const Rate rate = parameters.get("rate", parse_rate);
  const Rate uplink = parameters.has("uplink") ? parameters.get("uplink", parse_rate) : rate;
  const int hosts_per_leaf = (hosts + leaves - 1) / leaves;
  if (hosts_per_leaf * (leaves - 1) >= hosts)
    throw InputError("{} leave one of {} leaves empty; use fewer leaves", counted(hosts, "host"),
                     leaves);
  if (std::int64_t{leaves} * spines > most_links)
    throw InputError("it has more than {} links", most_links);

  Fabric fabric;
  add_nodes(fabric, "h", hosts, true);
  const int first_leaf = add_nodes(fabric, "leaf", leaves, false);
  const int first_spine = add_nodes(fabric, "spine", spines, false);
  for (int host = 0; host < hosts; ++host)
    fabric.links.push_back({host, first_leaf + host / hosts_per_leaf, rate});
  for (int leaf = 0; leaf < leaves; ++leaf)
    for (int spine = 0; spine < spines; ++spine)
      fabric.links.push_back({first_leaf + leaf, first_spine + spine, uplink});
  if (parameters.has("names")) name_hosts(fabric, parameters.get("names", parse_host_list));
  return fabric;
}

struct Generator {
  std::string_view name;
  Fabric (*generate)(std::string_view parameters);
};
constexpr auto generators = std::to_array<Generator>({{"fat-tree", fat_tree}});

}  // namespace

Fabric generate_fabric(std::string_view description) {
  return located(fmt::format("fabric '{}'", description), [&] {
    const auto colon = description.find(':');
    const Generator& generator = find_named(generators, "generator", description.substr(0, colon));
    return generator.generate(colon == std::string_view::npos ? "" : description.substr(colon + 1));
  });
}

}  // namespace crosstalk
