#include "analysis/reports/counter_tables.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <set>

#include "core/text.hpp"
#include "core/units.hpp"

namespace crosstalk {
namespace {

/// A job's counters, by what became of them in its phases.
struct SortedCounters {
  std::vector<std::string> moved;
  std::vector<std::string> quiet;
  std::map<std::string, std::vector<std::string>> absent;  ///< by the reason
};

SortedCounters sort_counters(const JobSummary& job) {
  std::map<std::string, std::string> reasons;
  std::set<std::string> moved;
  job.for_each_kind([&](std::string_view, const PhaseSummary& phases) {
    for (const auto& [meaning, total] : phases.counters) {
      if (std::string& reason = reasons[meaning]; !total.count) reason = total.absent_because;
      if (total.count > 0) moved.insert(meaning);
    }
  });
  SortedCounters sorted{.moved = {moved.begin(), moved.end()}};
  std::ranges::stable_sort(sorted.moved, {}, topic_of);
  for (const auto& [meaning, reason] : reasons) {
    if (is_one_priority(meaning)) continue;
    if (!reason.empty())
      sorted.absent[reason].push_back(meaning);
    else if (!moved.contains(meaning))
      sorted.quiet.push_back(meaning);
  }
  return sorted;
}

std::string format_count(double count, std::string_view units) {
  if (units == "us") return format_seconds(count * 1e-6);
  if (units == "bytes" && count < 1e18) return format_size(static_cast<Bytes>(count));
  return count == std::floor(count) ? fmt::format("{:.0f}", count) : format_number(count);
}

/// Phases differ in length, so a count comes with its rate.
std::string describe_count(const CounterTotal& total, double seconds) {
  const double count = total.count.value_or(0);
  if (count == 0) return "0";
  std::string amount = format_count(count, total.units);
  if (total.is_peak) return "peak " + amount;
  if (seconds <= 0) return amount;
  if (total.units == "bytes") return format_bandwidth(count / seconds);
  return fmt::format(
      "{} ({}/s)", amount,
      total.units == "us" ? format_count(count / seconds, "us") : format_number(count / seconds));
}

/// Its name, its counts alone and together, and the place that counted most.
std::vector<std::string> counter_cells(const JobSummary& job, const std::string& meaning) {
  std::vector<std::string> cells{meaning};
  std::string most_at;
  for (const auto* phases : {&job.alone, &job.together}) {
    std::string& cell = cells.emplace_back(*phases ? "absent" : "-");
    if (!*phases) continue;
    const auto found = (*phases)->counters.find(meaning);
    if (found == (*phases)->counters.end() || !found->second.count) continue;
    const CounterTotal& total = found->second;
    cell = describe_count(total, (*phases)->counter_s) + (total.shared ? ", shared" : "");
    if (total.most > 0) most_at = total.most_at;
  }
  cells.push_back(most_at);
  return cells;
}

}  // namespace

CounterTopic topic_of(std::string_view meaning) {
  constexpr std::array<std::pair<std::string_view, CounterTopic>, 5> clues{
      {{"pause pfc xoff wait", CounterTopic::pauses},
       {"depth queue occupancy watermark", CounterTopic::queues},
       {"ecn mark cnp", CounterTopic::marks},
       {"drop discard err", CounterTopic::losses},
       {"bytes octets packets pkts", CounterTopic::traffic}}};
  for (const auto& [parts, topic] : clues)
    if (contains_any(meaning, parts)) return topic;
  return CounterTopic::losses;
}

bool is_one_priority(std::string_view meaning) {
  return meaning.find(".prio") != std::string_view::npos;
}

TextTable counters_table(const JobSummary& job) {
  TextTable table{.headings = {"counter", "alone", "together", "most at"}, .label_columns = 1};
  const SortedCounters sorted = sort_counters(job);
  for (const std::string& meaning : sorted.moved) table.rows.push_back(counter_cells(job, meaning));
  if (!job.together) table.drop_column("together");
  if (!sorted.quiet.empty())
    table.footnotes.push_back(fmt::format("Zero throughout: {}.", join(sorted.quiet)));
  for (const auto& [reason, meanings] : sorted.absent)
    table.footnotes.push_back(fmt::format("Absent, because {}: {}.", reason, join(meanings)));
  return table;
}

TextTable counted_events_table(const Summary& summary) {
  TextTable table{.headings = {"arm", "job", "counter", "alone", "together", "most at"},
                  .label_columns = 3};
  std::set<std::string> read;
  std::set<std::string> absent;
  bool has_together = false;
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs) {
      has_together |= job.together.has_value();
      const SortedCounters sorted = sort_counters(job);
      read.insert(sorted.quiet.begin(), sorted.quiet.end());
      for (const auto& [reason, meanings] : sorted.absent)
        absent.insert(meanings.begin(), meanings.end());
      for (const std::string& meaning : sorted.moved) {
        if (topic_of(meaning) == CounterTopic::traffic) continue;
        auto& row = table.rows.emplace_back(counter_cells(job, meaning));
        row.insert(row.begin(), {arm.name, job.row->name});
      }
    }
  if (summary.arms.size() == 1) table.drop_column("arm");
  if (!has_together) table.drop_column("together");
  if (!read.empty() || !absent.empty())
    table.footnotes.push_back(fmt::format(
        "{} pause, ECN or loss counter moved{}.", table.rows.empty() ? "No" : "No other",
        absent.empty() ? ""
                       : fmt::format(", but {} could not be read; --html and --json say why",
                                     counted(std::ssize(absent), "counter"))));
  return table;
}

}  // namespace crosstalk
