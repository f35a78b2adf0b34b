#include <set>

#include "analysis/import/collectives.hpp"
#include "analysis/real_jobs/rate_series.hpp"
#include "analysis/real_jobs/real_job_report.hpp"
#include "analysis/render/json.hpp"
#include "analysis/render/page.hpp"
#include "analysis/reports/html/charts.hpp"
#include "core/checkup.hpp"
#include "core/text.hpp"
#include "record/damage.hpp"
#include "record/lines.hpp"
#include "record/notes.hpp"

namespace crosstalk {
namespace {

/// One communicator's calls of one collective and size.
struct CallSeries {
  const CommunicatorRow* communicator = nullptr;
  std::string collective;
  std::int64_t size = 0;
  RateSeries bandwidth;
  std::vector<std::int64_t> sorted_ns;
  double total_ns = 0;

  [[nodiscard]] Distribution distribution() const {
    Distribution times;
    times.add_trial(sorted_ns);
    return times;
  }
  [[nodiscard]] double quantile_s(double share) const {
    return seconds(Duration(distribution().quantile(share)));
  }
  [[nodiscard]] double bus_bytes() const {
    const LoggedCollective* known = find_collective(collective);
    return static_cast<double>(size) *
           (known != nullptr ? known->bus_factor(communicator->ranks) : 1);
  }
  [[nodiscard]] double bus_bandwidth() const { return bus_bytes() / quantile_s(0.5); }
  [[nodiscard]] std::string title() const {
    return fmt::format("{} of {}, {} on {}", collective, format_size(size),
                       counted(communicator->ranks, "rank"), counted(communicator->nodes, "host"));
  }
  [[nodiscard]] std::string label() const {
    return fmt::format("{} on {}", communicator->id, some_of(entries_of(communicator->hosts)));
  }
};

/// Series of the same title, from the slowest.
using CallShape = std::vector<CallSeries>;

/// Those that took the most time come first.
std::vector<CallShape> read_call_shapes(const RecordReader& record) {
  const auto& communicators = record.header().communicators;
  std::int64_t length_ns = 0;
  record.scan<CollectiveRow>(
      [&](const CollectiveRow& call) { length_ns = std::max(length_ns, call.time_ns); });
  const RateSeries empty(seconds(Duration(length_ns)), 40);
  std::map<std::tuple<int, std::string, std::int64_t>, CallSeries> all;
  record.scan<CollectiveRow>([&](const CollectiveRow& call) {
    record.require(
        is_row_of(call.communicator, communicators) && call.transfer_ns > 0 && call.size >= 0,
        "a call has no communicator, size or time");
    CallSeries& series = all.try_emplace({call.communicator, call.collective, call.size},
                                         CallSeries{&communicators[call.communicator],
                                                    call.collective, call.size, empty})
                             .first->second;
    series.sorted_ns.push_back(call.transfer_ns);
    series.total_ns += static_cast<double>(call.transfer_ns);
    series.bandwidth.add(seconds(Duration(call.time_ns)), static_cast<double>(call.size),
                         seconds(Duration(call.transfer_ns)));
  });
  std::map<std::tuple<std::string, std::int64_t, int, int>, CallShape> by_shape;
  for (auto& [key, series] : all) {
    std::ranges::sort(series.sorted_ns);
    by_shape[{series.collective, series.size, series.communicator->ranks,
              series.communicator->nodes}]
        .push_back(std::move(series));
  }
  std::vector<CallShape> shapes;
  for (auto& [key, shape] : by_shape) {
    std::ranges::stable_sort(shape, std::greater(), [](const CallSeries& series) {
      return series.sorted_ns[(series.sorted_ns.size() - 1) / 2];
    });
    shapes.push_back(std::move(shape));
  }
  std::ranges::stable_sort(shapes, std::greater(),
                           [](const CallShape& shape) { return shape.front().total_ns; });
  return shapes;
}

TextTable call_shapes_table(const std::vector<CallShape>& shapes) {
  constexpr std::size_t most_rows = 20;
  TextTable table{{"calls", "slowest communicator", "communicators", "median", "p99",
                   "bus bandwidth", "slowest's"},
                  2};
  for (const CallShape& shape : std::span(shapes).first(std::min(shapes.size(), most_rows))) {
    const CallSeries& middle = shape[shape.size() / 2];
    table.rows.push_back({middle.title(), shape.front().communicator->id,
                          std::to_string(shape.size()), format_seconds(middle.quantile_s(0.5)),
                          format_seconds(middle.quantile_s(0.99)),
                          format_bandwidth(middle.bus_bandwidth()),
                          format_bandwidth(shape.front().bus_bandwidth())});
  }
  table.footnotes = {fmt::format(
      "The figures are the middle communicator's. --json has all {}, for each communicator.",
      counted(std::ssize(shapes), "kind") + " of call")};
  return table;
}

std::string call_charts(const std::vector<CallShape>& shapes) {
  constexpr std::size_t most_shapes = 8;
  std::string html;
  for (const CallShape& shape : std::span(shapes).first(std::min(shapes.size(), most_shapes))) {
    // The slowest three, the middle and the fastest.
    const std::size_t last = shape.size() - 1;
    const std::set<std::size_t> places{0, std::min<std::size_t>(1, last),
                                       std::min<std::size_t>(2, last), shape.size() / 2, last};
    std::vector<Distribution> times;
    times.reserve(places.size());
    std::vector<Curve> curves;
    std::vector<RateLine> lines;
    for (const std::size_t place : places) {
      curves.push_back({shape[place].label(), &times.emplace_back(shape[place].distribution())});
      lines.push_back({shape[place].label(), shape[place].bandwidth.points()});
    }
    html += charts_section(
        shape.front().title(),
        figure(rate_chart("Bandwidth over time", lines, "size over time taken (GB/s)", 1e9)) +
            figure(cdf_chart("Time of a call", curves)));
  }
  return html;
}

Json call_series_json(const CallSeries& series) {
  Json json{{"collective", series.collective},
            {"size", series.size},
            {"count", series.sorted_ns.size()},
            {"median_s", series.quantile_s(0.5)},
            {"bus_bandwidth", series.bus_bandwidth()}};
  for (const double share : cdf_shares)
    json["cdf"].push_back({{"share", share}, {"time_s", series.quantile_s(share)}});
  for (const Point& point : series.bandwidth.points())
    json["bandwidth_over_time"].push_back({point.x, point.y});
  return json;
}

Json communicators_json(const RecordHeader& header, const std::vector<CallShape>& shapes) {
  Json list = Json::array();
  for (const CommunicatorRow& row : header.communicators)
    list.push_back({{"id", row.id},
                    {"name", row.name},
                    {"ranks", row.ranks},
                    {"hosts", entries_of(row.hosts)},
                    {"calls", Json::array()}});
  for (const CallShape& shape : shapes)
    for (const CallSeries& series : shape)
      list[series.communicator - header.communicators.data()]["calls"].push_back(
          call_series_json(series));
  return list;
}

}  // namespace

RealJobReport report_inspector(const RecordReader& record) {
  const RecordHeader& header = record.header();
  const std::vector<CallShape> shapes = read_call_shapes(record);
  RealJobReport report{.tables = {call_shapes_table(shapes)}, .charts = call_charts(shapes)};
  for (const NoteRow& note : header.notes) report.findings.push_back(finding_of(note));
  std::set<std::string> hosts;
  for (const RankRow& rank : header.ranks) hosts.insert(rank.host);
  const bool has_warning =
      !report.findings.empty() && report.findings.front().severity != Severity::info;
  report.answer = {has_warning ? report.findings.front().summary
                               : "No communicator is slower than others of its shape.",
                   fmt::format("Imported from NCCL Inspector: {} on {}, from {}.",
                               counted(std::ssize(header.ranks), "rank"),
                               counted(std::ssize(hosts), "host"), header.fact("started"))};
  report.json = json_text({{observer_key, inspector_observer},
                           {"imported", true},
                           {"answer", report.answer},
                           {"communicators", communicators_json(header, shapes)},
                           {"findings", json_of(report.findings)}});
  return report;
}

}  // namespace crosstalk
