#include <algorithm>
#include <array>
#include <set>

#include "core/text.hpp"
#include "topology/formats/csv_table.hpp"
#include "topology/formats/formats.hpp"
#include "topology/formats/switch_tree.hpp"

// A table with a row for each host, and a column for each tier above it, as clouds give them.
namespace crosstalk {
namespace {

/// From the hosts upwards, with the preferred spelling first.
constexpr std::array level_headings{"host hostname node server", "leaf tor",
                                    "pod spine aggregation", "core superspine"};

/// The column of each level that it has. None unless it has the first two, and no ports.
std::vector<std::size_t> level_columns(const std::vector<std::string>& headings) {
  std::vector<std::size_t> columns;
  if (contains_any(lower(join(headings)), "port nic interface")) return {};
  for (const char* spellings : level_headings) {
    auto found = headings.end();
    for (const std::string_view spelling : words(spellings))
      if (found == headings.end()) found = std::ranges::find(headings, spelling, lower);
    if (found != headings.end())
      columns.push_back(found - headings.begin());
    else if (columns.size() < 2)
      return {};
  }
  return columns;
}

/// A switch's name after those of all above it, since each pod may have its own S1.
using SwitchPath = std::vector<std::string>;

class HostRows {
 public:
  void read(const TextFile& file) {
    const CsvTable table = read_csv_table(file, level_columns, "host,leaf,pod", notes);
    const std::vector<std::string>& headings = table.header.cells;
    const std::vector<std::size_t> columns = level_columns(headings);
    const bool has_spines = columns.size() > 2 && lower(headings[columns[2]]) == "spine";
    for (const CsvRow& row : table.rows) {
      const std::string origin = fmt::format("{}:{}", file.path, row.line);
      for (const std::size_t column : columns)
        if (column >= row.cells.size() || row.cells[column].empty())
          throw InputError("{}: this row has no {}", origin, headings[column]);
      add_row(row.cells, columns, has_spines, origin);
    }
  }

  void add_to(SwitchTree& tree) {
    const auto name_of_switch = [&](const SwitchPath& path) {
      return uses_[path.back()] > 1 ? join(path, ".") : path.back();
    };
    for (auto& [path, unit] : units_) {
      unit.name = name_of_switch(path);
      for (const SwitchPath& child : children_[path])
        unit.children.push_back(name_of_switch(child));
      located(unit.origin, [&, &unit = unit] { tree.add(unit); });
    }
  }

  std::vector<std::string> notes;

 private:
  /// A leaf is in one pod, but under many spines.
  void add_row(const std::vector<std::string>& cells, const std::vector<std::size_t>& columns,
               bool has_spines, const std::string& origin) {
    SwitchPath path;
    for (auto column = columns.rbegin(); column + 1 != columns.rend(); ++column) {
      const SwitchPath parent = path;
      if (has_spines) path.clear();
      path.push_back(cells[*column]);
      if (units_.try_emplace(path, SwitchTree::Unit{origin}).second) ++uses_[path.back()];
      children_[parent].insert(path);
    }
    units_[path].hosts.push_back(cells[columns.front()]);
  }

  std::map<SwitchPath, std::set<SwitchPath>> children_;
  std::map<SwitchPath, SwitchTree::Unit> units_;
  std::map<std::string, int> uses_;
};

}  // namespace

bool marks_host_rows(std::string_view line) {
  return line.find_first_of(",;|\t") != std::string_view::npos &&
         is_csv_header(line, level_columns);
}

Assembly read_host_rows(TextFiles files, const Parameters& parameters) {
  HostRows rows;
  for (const TextFile& file : files) rows.read(file);
  SwitchTree tree(parameters);
  rows.add_to(tree);
  Assembly assembly = std::move(tree).assemble();
  std::ranges::move(rows.notes, std::back_inserter(assembly.fabric.notes));
  return assembly;
}

}  // namespace crosstalk
