#include "watch/job_table.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "core/csv.hpp"
#include "core/error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

using Cells = std::vector<std::string>;

/// Of the first of the `spellings` that a heading has.
std::optional<std::size_t> column_named(const Cells& headings, std::string_view spellings) {
  for (const auto spelling : words(spellings))
    for (std::size_t column = 0; column < headings.size(); ++column)
      if (lower(headings[column]) == spelling) return column;
  return std::nullopt;
}

struct JobColumns {
  explicit JobColumns(const Cells& headings)
      : count(headings.size()),
        id(column_named(headings, "jobid job_id job id")),
        name(column_named(headings, "name jobname job_name")),
        state(column_named(headings, "st state")),
        hosts(column_named(headings, "nodelist nodelist(reason) hosts hostlist host node nodes")),
        gives_reasons(column_named(headings, "nodelist(reason)").has_value()) {}

  [[nodiscard]] bool is_header() const { return hosts && (id || name); }

  std::size_t count;
  std::optional<std::size_t> id;
  std::optional<std::size_t> name;
  std::optional<std::size_t> state;
  std::optional<std::size_t> hosts;
  bool gives_reasons;  ///< in place of hosts, so that cell is never empty
};

Cells words_of(std::string_view line) {
  // The reason for which a job waits may have spaces.
  if (const auto reason = line.rfind(" ("); line.ends_with(')') && reason != std::string::npos) {
    Cells cells = words_of(line.substr(0, reason));
    cells.emplace_back(line.substr(reason + 1));
    return cells;
  }
  const auto parts = words(line);
  return {parts.begin(), parts.end()};
}

/// Puts the cells that are too many back into `column`, which they were cut from.
void join_surplus(Cells& cells, std::size_t column, std::size_t count, std::string_view separator) {
  const auto first = cells.begin() + static_cast<std::ptrdiff_t>(column);
  const auto end = first + static_cast<std::ptrdiff_t>(cells.size() - count + 1);
  *first = join({first, end}, separator);
  cells.erase(first + 1, end);
}

class JobTableReader {
 public:
  JobTableReader(std::string_view text, const std::string& file) {
    const auto lines = split(text, '\n');
    std::vector<CsvRow> rows;
    for (std::size_t i = 0; i < lines.size(); ++i)
      if (!lines[i].empty() && !is_comment(lines[i]) && !host_of_prompt(lines[i]))
        rows.push_back({static_cast<int>(i) + 1, words_of(lines[i])});
    // A host list has commas of its own, so only a header can say that commas part the cells.
    is_delimited_ = std::ranges::any_of(rows, [&](const CsvRow& row) {
      const std::string line = lower(lines[row.line - 1]);
      return contains_any(line, "host node") && contains_any(line, "job name") &&
             line.find_first_of(",;|\t") != std::string::npos &&
             line.find_first_of("0123456789[") == std::string::npos;
    });
    if (is_delimited_) rows = parse_csv(text, file);
    const auto header = std::ranges::find_if(
        rows, [](const CsvRow& row) { return JobColumns(row.cells).is_header(); });
    if (header != rows.end()) columns_.emplace(header->cells);
    for (auto row = columns_ ? header : rows.begin(); row != rows.end(); ++row)
      if (!columns_ || row->cells != header->cells)
        located(fmt::format("{}:{}", file, row->line), [&] { add(row->cells); });
  }

  std::vector<ListedJob> jobs;

 private:
  /// squeue -h prints its usual columns, or those that were asked for.
  static JobColumns columns_without_header(const Cells& cells) {
    constexpr std::size_t usual = 8;
    if (cells.size() >= usual && to_integer(cells[cells.size() - 2]))
      return JobColumns({"jobid", "partition", "name", "user", "st", "time", "count", "nodelist"});
    if (cells.size() == 2 ||
        (cells.size() == 1 && cells[0].find_first_not_of("0123456789_+[]-%") == std::string::npos))
      return JobColumns({"job", "hosts"});
    throw InputError(
        "this is not a job and its hosts; save what squeue prints, or a table under the header "
        "job,hosts");
  }

  void add(Cells cells) {
    if (join(cells, "").find_first_not_of("-=+`") == std::string::npos) return;
    const JobColumns columns = columns_ ? *columns_ : columns_without_header(cells);
    if (cells.size() > columns.count && is_delimited_ && columns.hosts == columns.count - 1)
      join_surplus(cells, *columns.hosts, columns.count, ",");
    if (cells.size() > columns.count && !is_delimited_ && columns.name)
      join_surplus(cells, *columns.name, columns.count, " ");
    const bool is_short = !is_delimited_ && cells.size() < columns.count;
    const bool lacks_only_hosts = cells.size() + 1 == columns.count &&
                                  columns.hosts == cells.size() && !columns.gives_reasons;
    if (cells.size() > columns.count || (is_short && !lacks_only_hosts))
      throw InputError("this row has {}, and the header {}", counted(std::ssize(cells), "cell"),
                       columns.count);
    cells.resize(columns.count);
    const std::string& hosts = cells[*columns.hosts];
    const std::string state = columns.state ? lower(cells[*columns.state]) : "r";
    // Without a header, a column more than usual would be taken for a space in the name.
    if (state.find_first_of("0123456789") != std::string::npos)
      throw InputError("'{}' is not a job's state; keep squeue's header", state);
    // A job that waits has no hosts.
    if (hosts.empty() || hosts.starts_with('(') || (state != "r" && state != "running")) return;
    if (to_integer(hosts))
      throw InputError("'{}' counts hosts, and does not name them; add squeue's %N", hosts);

    Cells parts;
    for (const auto& column : {columns.id, columns.name})
      if (column && !cells[*column].empty()) parts.push_back(cells[*column]);
    if (parts.empty()) throw InputError("the job on {} has no name", hosts);
    const auto [place, is_new] = places_.try_emplace(join(parts, "/"), jobs.size());
    if (is_new) jobs.push_back({place->first});
    Cells names = parse_host_list(hosts);
    hosts_listed_ += std::ssize(names);
    if (hosts_listed_ > most_ranks) throw InputError("it lists more than {} hosts", most_ranks);
    std::ranges::move(names, std::back_inserter(jobs[place->second].hosts));
  }

  bool is_delimited_ = false;
  std::optional<JobColumns> columns_;
  std::map<std::string, std::size_t> places_;
  std::int64_t hosts_listed_ = 0;
};

}  // namespace

std::vector<ListedJob> parse_job_table(std::string_view text, const std::string& file) {
  return JobTableReader(text, file).jobs;
}

}  // namespace crosstalk
