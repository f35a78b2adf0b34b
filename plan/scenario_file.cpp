#include "plan/scenario_file.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/nesting.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

struct Entry {
  std::string key;
  const toml::node* node;
};

/// A table's values in file order. TOML reads an unquoted `gpt.size` as a table inside a table.
std::vector<Entry> entries_of(const toml::table& table) {
  std::vector<Entry> entries;
  for (const auto& [key, node] : table) {
    const toml::table* inner = node.as_table();
    if (inner == nullptr || inner->empty()) {
      entries.push_back({std::string(key.str()), &node});
      continue;
    }
    for (const auto& [inner_key, inner_node] : *inner)
      entries.push_back({fmt::format("{}.{}", key.str(), inner_key.str()), &inner_node});
  }
  std::ranges::sort(entries, [](const Entry& one, const Entry& other) {
    return one.node->source().begin < other.node->source().begin;
  });
  return entries;
}

std::string scalar_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  throw InputError("expected a string, a number, true or false");
}

class ScenarioReader {
 public:
  explicit ScenarioReader(std::string_view file) : file_(file) {}

  Draft read(const toml::table& root) {
    Draft draft{.origin = std::string(file_)};
    for (const Entry& entry : entries_of(root)) {
      const std::string key = lower(entry.key);
      if (key == "job")
        read_jobs(*entry.node, draft);
      else if (key == "jobs" || key.starts_with("job."))
        refuse_job_table(*entry.node);
      else if (key.starts_with("compare."))
        read_axes(entry.key.substr(entry.key.find('.') + 1), *entry.node);
      else if (key != "compare" || !entry.node->is_table())
        draft.settings.push_back(setting(entry.key, *entry.node));
    }
    std::ranges::stable_sort(axes_, [](const PlacedAxis& one, const PlacedAxis& other) {
      return one.position < other.position;
    });
    for (PlacedAxis& placed : axes_) draft.axes.push_back(std::move(placed.axis));
    return draft;
  }

 private:
  struct PlacedAxis {
    toml::source_position position;
    ComparedKey axis;
  };

  [[nodiscard]] std::string origin(const toml::node& node) const {
    return fmt::format("{}:{}", file_, node.source().begin.line);
  }

  [[noreturn]] void refuse_job_table(const toml::node& node) const {
    throw InputError("{}: begin each job with [[job]], in double brackets", origin(node));
  }

  [[nodiscard]] Setting setting(const std::string& key, const toml::node& node) const {
    return located(fmt::format("{}: {}", origin(node), key), [&] {
      const toml::array* list = node.as_array();
      if (list == nullptr) return Setting{key, scalar_text(node), origin(node)};
      if (std::ranges::none_of(std::array{"ranks", "hosts", "racks", "order", "classes"},
                               [&](const char* listed) { return lower(key).ends_with(listed); }))
        throw InputError("expected one value; to try several, move the list under [compare]");
      std::vector<std::string> items;
      for (const toml::node& item : *list) items.push_back(scalar_text(item));
      return Setting{key, join(items, ","), origin(node)};
    });
  }

  void read_jobs(const toml::node& node, Draft& draft) const {
    if (!node.is_array_of_tables()) refuse_job_table(node);
    for (const toml::node& table : *node.as_array()) {
      JobDraft& job = draft.jobs.emplace_back(JobDraft{.origin = origin(table)});
      for (const Entry& entry : entries_of(*table.as_table()))
        job.settings.push_back(setting(entry.key, *entry.node));
    }
  }

  void read_axes(const std::string& key, const toml::node& node) {
    if (!node.is_table()) return read_axis(key, node);
    for (const Entry& entry : entries_of(*node.as_table()))
      read_axis(key + '.' + entry.key, *entry.node);
  }

  void read_axis(const std::string& key, const toml::node& node) {
    const toml::array* values = node.as_array();
    if (values == nullptr || values->empty())
      throw InputError(R"({}: {}: [compare] takes a list of values, such as ["1MiB", "4MiB"])",
                       origin(node), key);
    ComparedKey axis;
    for (const toml::node& value : *values) axis.push_back(setting(key, value));
    axes_.push_back({node.source().begin, std::move(axis)});
  }

  std::string_view file_;
  std::vector<PlacedAxis> axes_;
};

}  // namespace

Draft parse_scenario(std::string_view text, std::string_view file) {
  check_nesting(text, file);
  try {
    return ScenarioReader(file).read(toml::parse(text));
  } catch (const toml::parse_error& error) {
    throw InputError(R"({}:{}: {}; a scenario is TOML, where words and units go in quotes: )"
                     R"(size = "4MiB")",
                     file, error.source().begin.line, error.description());
  }
}

}  // namespace crosstalk
