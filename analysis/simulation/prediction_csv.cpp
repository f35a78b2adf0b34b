#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/simulation/prediction.hpp"
#include "core/csv.hpp"
#include "core/decimal_comma.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr auto figure_columns =
    std::to_array<std::string_view>({"iteration_s", "mean_s", "flow_s", "pauses"});
constexpr auto label_columns = std::to_array<std::string_view>({"arm", "job", "phase", "trial"});

/// A record's table of phases has `kind` for what is `phase` here.
std::string column_named(const std::string& heading) {
  return lower(heading) == "kind" ? "phase" : lower(heading);
}

class CsvReader {
 public:
  CsvReader(std::string_view text, const std::string& file)
      : file_(file), rows_(parse_csv(text, file)) {
    const auto header = std::ranges::find_if(rows_, [](const CsvRow& row) {
      return std::ranges::any_of(row.cells, [](const std::string& cell) {
        return lower(cell) == "iteration_s" || lower(cell) == "mean_s";
      });
    });
    if (header == rows_.end())
      throw InputError(
          "{} has no header with iteration_s or mean_s; it takes the columns arm, job, phase and "
          "trial too",
          file);
    for (std::size_t i = 0; i < header->cells.size(); ++i)
      if (!header->cells[i].empty() &&
          !columns_.try_emplace(column_named(header->cells[i]), i).second)
        throw InputError("{}:{}: the column {} is there twice", file, header->line,
                         column_named(header->cells[i]));
    header_ = header->cells;
    rows_.erase(rows_.begin(), header + 1);
    for (const CsvRow& row : rows_)
      for (const auto name : figure_columns)
        has_decimal_commas_ |= shows_decimal_comma(cell(row, name));
  }

  Prediction read() {
    Prediction prediction{.findings = unknown_columns()};
    for (const CsvRow& row : rows_)
      if (row.cells != header_)
        located(fmt::format("{}:{}", file_, row.line), [&] { add(row, prediction); });
    if (prediction.phases.empty()) throw InputError("{} has no rows under its header", file_);
    for (auto& [name, phase] : prediction.phases)
      for (auto& [number, trial] : phase.trials) {
        std::ranges::sort(trial.sorted_ns);
        if (!trial.sorted_ns.empty())
          trial.mean_s = std::accumulate(trial.sorted_ns.begin(), trial.sorted_ns.end(), 0.0) *
                         1e-9 / static_cast<double>(trial.sorted_ns.size());
        if (!trial.mean_s)
          throw InputError("{}: trial {} of job {} has no iteration_s and no mean_s", file_, number,
                           name.job);
      }
    return prediction;
  }

 private:
  /// Rows that differ only in such a column are pooled, which its author may not have meant.
  [[nodiscard]] std::vector<Finding> unknown_columns() const {
    std::vector<Finding> findings;
    for (const auto& [name, index] : columns_)
      if (std::ranges::count(figure_columns, name) + std::ranges::count(label_columns, name) == 0)
        findings.push_back(
            {codes::unknown_column,
             Severity::warning,
             {Subject::other(header_[index])},
             fmt::format(
                 "{} has columns that were not read, so rows that differ only in them are pooled.",
                 file_),
             "Rows are told apart by arm, job, phase and trial."});
    return findings;
  }

  [[nodiscard]] std::string_view cell(const CsvRow& row, std::string_view name) const {
    const auto column = columns_.find(std::string(name));
    return column != columns_.end() && column->second < row.cells.size()
               ? std::string_view(row.cells[column->second])
               : "";
  }

  [[nodiscard]] std::optional<double> number(const CsvRow& row, std::string_view name) const {
    if (cell(row, name).empty()) return std::nullopt;
    const auto value = cell_to_real(cell(row, name), has_decimal_commas_);
    if (!value || *value < 0 || *value > 1e9 || (*value == 0 && name != "pauses"))
      throw InputError("{}: '{}' is not a plain number above zero, such as 0.125", name,
                       cell(row, name));
    return value;
  }

  void add(const CsvRow& row, Prediction& prediction) const {
    struct Kind {
      std::string_view name;
    };
    constexpr auto kinds = std::to_array<Kind>({{"alone"}, {"together"}});
    if (row.cells.size() > header_.size())
      throw InputError("the row has more cells than the header; quote those that hold a comma");
    const bool together = columns_.contains("phase") &&
                          find_named(kinds, "phase", cell(row, "phase")).name == "together";
    const auto trial_number =
        columns_.contains("trial")
            ? located("trial", [&] { return parse_integer(cell(row, "trial"), 0, INT32_MAX); })
            : 0;
    PredictedTrial& trial =
        prediction.phases[{std::string(cell(row, "arm")), std::string(cell(row, "job")), together}]
            .trials[static_cast<int>(trial_number)];
    if (std::ranges::none_of(figure_columns,
                             [&](std::string_view name) { return number(row, name).has_value(); }))
      throw InputError("the row has no figure");
    if (const auto time = number(row, "iteration_s"))
      trial.sorted_ns.push_back(std::llround(*time * 1e9));
    if (const auto time = number(row, "flow_s")) trial.flow_times_s.push_back(*time);
    for (const auto& [name, field] :
         {std::pair{"mean_s", &trial.mean_s}, {"pauses", &trial.pauses}})
      if (const auto value = number(row, name)) {
        if (field->value_or(*value) != *value)
          throw InputError("this job, phase and trial already have another {}", name);
        *field = value;
      }
  }

  const std::string& file_;
  std::vector<CsvRow> rows_;
  std::vector<std::string> header_;
  std::map<std::string, std::size_t> columns_;
  bool has_decimal_commas_ = false;
};

}  // namespace

Prediction parse_prediction(std::string_view text, const std::string& file) {
  return CsvReader(text, file).read();
}

}  // namespace crosstalk
