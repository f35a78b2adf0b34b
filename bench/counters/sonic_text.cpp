#include "bench/counters/sonic_text.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

using TableCells = std::vector<std::string>;

bool is_table_ruler(std::string_view line) {
  return line.find_first_not_of("- ") == std::string_view::npos && words(line).size() > 1;
}

/// Nothing where some text stands outside the ruler's columns.
std::optional<TableCells> cells_under(std::string_view ruler, std::string_view line) {
  for (std::size_t at = 0; at < line.size(); ++at)
    if (line[at] != ' ' && (at >= ruler.size() || ruler[at] != '-')) return std::nullopt;
  TableCells cells;
  for (const auto dashes : words(ruler))
    cells.emplace_back(trim(line.substr(
        std::min<std::size_t>(dashes.data() - ruler.data(), line.size()), dashes.size())));
  return cells;
}

bool heads_sonic_table(std::string_view line, std::string_view next) {
  const auto cells = is_table_ruler(next) ? cells_under(next, line) : std::nullopt;
  const std::string first = cells ? lower(first_word(cells->front())) : "";
  // A table that names its switches is an operator's own.
  return (first == "port" || first == "iface" || first == "pool") &&
         !contains_any(lower(line), "switch prio");
}

/// 3 for "PG3" with `kind` "pg".
std::optional<std::int64_t> number_after(std::string_view kind, const std::string& heading) {
  return lower(heading).starts_with(kind) ? to_integer(heading.substr(kind.size())) : std::nullopt;
}

/// SONiC groups thousands with commas, whatever the locale.
std::string plain_number(std::string cell) {
  const auto groups = split(cell, ',');
  if (std::all_of(groups.begin() + 1, groups.end(), [](auto group) { return group.size() == 3; }))
    std::erase(cell, ',');
  if (cell.ends_with('%')) cell.pop_back();
  return cell;
}

class SonicReader {
 public:
  void read(std::string_view line, std::string_view next, int number) {
    const auto row =
        ruler_.empty() || trim(line).empty() ? std::nullopt : cells_under(ruler_, line);
    if (heads_sonic_table(line, next)) {
      ruler_ = next;
      headings_ = *cells_under(next, line);
      title_ = std::exchange(next_title_, "");
    } else if (row && !row->back().empty()) {
      if (!is_table_ruler(line)) read_row(*row, number);
    } else {
      ruler_ = {};
      read_aside(trim(line));
    }
  }

  std::vector<SonicCount> counts;

 private:
  void read_aside(std::string_view line) {
    if (const auto host = host_of_prompt(line)) {
      if (!host->empty()) switch_ = *host;
    } else if (line.starts_with('#')) {
      const auto name = words(line.substr(1));
      if (name.size() == 1)
        switch_ = name.front();
      else if (!switch_.empty())
        throw InputError("a comment between tables must be the next switch's name, alone");
    } else if (line.starts_with("Last cached") || line.starts_with("For namespace") ||
               line.starts_with("Reminder:") || line.starts_with("The rates are")) {
      return;
    } else if (line.ends_with(':') || line.find(": (Namespace") != std::string_view::npos) {
      next_title_ = line.substr(0, line.find(':'));
    } else if (!line.empty()) {
      throw InputError("this is no row of the table above, and no title of the next");
    }
  }

  void read_row(const TableCells& cells, int line) {
    SonicCount place{.line = line, .labels = {{"port", cells.front()}}};
    if (!switch_.empty()) place.labels.emplace_back("switch", switch_);
    const bool has_queues = lower(headings_[1]) == "txq" || lower(headings_[1]) == "voq";
    if (has_queues) place.labels.emplace_back("queue", cells[1]);
    for (std::size_t column = has_queues ? 2 : 1; column < cells.size(); ++column) {
      const std::string heading = lower(headings_[column]);
      // A rate follows from the counts.
      if (heading == "state" || heading.ends_with("_bps") || heading.ends_with("_pps") ||
          heading.ends_with("/s"))
        continue;
      SonicCount& count = counts.emplace_back(place);
      count.heading = headings_[column];
      count.name = (has_queues ? "queue " : "") + count.heading;
      count.value = plain_number(cells[column]);
      name_by_table(count);
    }
  }

  void name_by_table(SonicCount& count) const {
    if (const auto priority = number_after("pfc", count.heading)) {
      const std::string way(words(headings_.front()).back());  // "Port Rx"
      count.name = "pfc " + way;
      count.heading += ' ' + way;
      count.labels.emplace_back("priority", std::to_string(*priority));
      return;
    }
    const bool is_queue = std::ranges::any_of(words("pg uc mc all"), [&](auto kind) {
      return number_after(kind, count.heading).has_value();
    });
    if (!is_queue && lower(headings_.front()) != "pool") return;
    if (title_.empty())
      throw InputError("keep the table's title, which says whether it has levels or counts");
    count.is_level = contains_any(lower(title_), "occupancy watermark headroom");
    count.name =
        title_ + (count.is_level && !contains_any(lower(title_), "percent") ? " bytes" : "");
    if (is_queue) count.labels.emplace_back("queue", count.heading);
    count.heading = title_;
  }

  std::string switch_;
  std::string next_title_;
  std::string title_;
  std::string_view ruler_;  ///< empty between tables
  TableCells headings_;
};

}  // namespace

std::optional<std::vector<SonicCount>> parse_sonic_text(std::string_view text) {
  std::vector<std::string_view> lines;  // not trimmed, since columns are known by their places
  for (std::size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find('\n'), text.size());
    lines.push_back(text.substr(0, end));
  }
  lines.emplace_back();
  if (std::ranges::adjacent_find(lines, heads_sonic_table) == lines.end()) return std::nullopt;
  SonicReader reader;
  for (std::size_t i = 0; i + 1 < lines.size(); ++i)
    located(fmt::format("output:{}", i + 1),
            [&] { reader.read(lines[i], lines[i + 1], static_cast<int>(i) + 1); });
  return std::move(reader.counts);
}

}  // namespace crosstalk
