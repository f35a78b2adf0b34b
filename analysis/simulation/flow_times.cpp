#include "analysis/simulation/flow_times.hpp"

#include <algorithm>

namespace crosstalk {

std::map<std::pair<int, int>, std::vector<double>> read_flow_times(const RecordReader& record) {
  std::map<std::pair<int, int>, std::vector<double>> times;
  std::vector<MessageRow> rows;
  const auto pair_of = [](const MessageRow& row) {
    return std::tie(row.job, row.source, row.destination);
  };
  const auto message_of = [&](const MessageRow& row) {
    return std::tuple_cat(pair_of(row), std::tie(row.iteration, row.number));
  };
  const auto finish_phase = [&] {
    std::ranges::sort(rows, {}, [&](const MessageRow& row) {
      return std::tuple_cat(message_of(row), std::tie(row.arrived));
    });
    for (std::size_t i = 1; i < rows.size(); ++i) {
      const MessageRow& arrival = rows[i];
      if (arrival.bytes == 0 || message_of(rows[i - 1]) != message_of(arrival)) continue;
      auto began = static_cast<double>(rows[i - 1].time_ns);
      if (i > 1 && rows[i - 2].arrived && pair_of(rows[i - 2]) == pair_of(arrival))
        began = std::max(began, static_cast<double>(rows[i - 2].time_ns));
      times[{arrival.phase, arrival.job}].push_back((static_cast<double>(arrival.time_ns) - began) *
                                                    1e-9);
    }
    rows.clear();
  };
  record.scan<MessageRow>([&](const MessageRow& row) {
    if (!rows.empty() && rows.back().phase != row.phase) finish_phase();
    rows.push_back(row);
  });
  finish_phase();
  return times;
}

}  // namespace crosstalk
