#include <algorithm>
#include <array>
#include <set>

#include "core/csv.hpp"
#include "core/text.hpp"
#include "topology/formats/formats.hpp"
#include "topology/formats/switch_tree.hpp"

// A table with a row for each host, and a column for each tier above it, as clouds give them.
namespace crosstalk {
namespace {

/// From the hosts upwards.
constexpr std::array level_headings{"host hostname node server", "leaf tor",
                                    "pod spine aggregation", "core superspine"};

/// The column of each level that it has. None unless it has the first two, and no ports.
std::vector<std::size_t> level_columns(const std::vector<std::string>& headings) {
  std::vector<std::size_t> columns;
  if (contains_any(lower(join(headings)), "port nic interface")) return {};
  for (const char* spellings : level_headings) {
    const auto found = std::ranges::find_if(headings, [&](const std::string& heading) {
      return std::ranges::count(words(spellings), lower(heading)) > 0;
    });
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
    const std::vector<CsvRow> rows = parse_csv(file.text, file.path);
    const auto header = std::ranges::find_if(
        rows, [](const CsvRow& row) { return !level_columns(row.cells).empty(); });
    if (header == rows.end())
      throw InputError("{}: no row is a header such as host,leaf,pod", file.path);
    const std::vector<std::size_t> columns = level_columns(header->cells);
    for (auto row = header + 1; row != rows.end(); ++row) {
      if (row->cells == header->cells) continue;
      const std::string origin = fmt::format("{}:{}", file.path, row->line);
      if (row->cells.size() > header->cells.size())
        throw InputError("{}: this row has {} cells, and the header {}", origin, row->cells.size(),
                         header->cells.size());
      for (const std::size_t column : columns)
        if (column >= row->cells.size() || row->cells[column].empty())
          throw InputError("{}: this row has no {}", origin, header->cells[column]);
      SwitchPath path;
      for (auto column = columns.rbegin(); column + 1 != columns.rend(); ++column) {
        path.push_back(row->cells[*column]);
        if (units_.try_emplace(path, SwitchTree::Unit{origin}).second) ++uses_[path.back()];
      }
      units_[path].hosts.push_back(row->cells[columns.front()]);
    }
  }

  void add_to(SwitchTree& tree) {
    for (auto& [path, unit] : units_) {
      unit.name = uses_[path.back()] > 1 ? join(path, ".") : path.back();
      if (path.size() > 1) units_.at({path.begin(), path.end() - 1}).children.push_back(unit.name);
    }
    for (auto& entry : units_) located(entry.second.origin, [&] { tree.add(entry.second); });
  }

 private:
  std::map<SwitchPath, SwitchTree::Unit> units_;
  std::map<std::string, int> uses_;
};

}  // namespace

bool marks_host_rows(std::string_view line) {
  if (std::ranges::count(line, '"') % 2 != 0) return false;
  const std::vector<CsvRow> rows = parse_csv(line, "");
  return !rows.empty() && line.find_first_of(",;|\t") != std::string_view::npos &&
         !level_columns(rows.front().cells).empty();
}

Assembly read_host_rows(TextFiles files, const Parameters& parameters) {
  HostRows rows;
  for (const TextFile& file : files) rows.read(file);
  SwitchTree tree(parameters);
  rows.add_to(tree);
  return std::move(tree).assemble();
}

}  // namespace crosstalk
