#include "support/simulated_ports.hpp"

#include <array>

namespace crosstalk {
namespace {

constexpr std::array simulated_meanings{"rdma_bytes_out", "rdma_bytes_in", "pause_us_in",
                                        "pause_us_out",   "link_downs",    "symbol_errors",
                                        link_up_meaning};

}  // namespace

SimulatedPorts::SimulatedPorts(int hosts, int nics_each, int spare_counters)
    : nics_each_(nics_each), nics_(static_cast<std::size_t>(hosts) * nics_each) {
  header.emulated = true;
  header.about = {{observer_key, watch_observer}, {"link_rate_bps", "400000000000"}};
  for (int number = 0; number < std::ssize(nics_); ++number) {
    const RankRow& row = header.ranks.emplace_back(RankRow{
        "h" + std::to_string(number / nics_each), "n" + std::to_string(number % nics_each)});
    for (const std::string meaning : simulated_meanings) {
      CounterRow& counter = header.counters.emplace_back(CounterRow{row.host, row.nic, meaning});
      if (meaning == "symbol_errors") counter.sticks_at = 16;
      if (meaning == link_up_meaning) counter.gauge = true;
    }
    for (int spare = 0; spare < spare_counters; ++spare)
      header.counters.push_back({row.host, row.nic, "spare"});
  }
}

void SimulatedPorts::run_ring(int first_host, int hosts, double bps) {
  for (int number = 0; number < hosts * nics_each_; ++number)
    nic(first_host, number).out_bps = nic(first_host, number).in_bps = bps;
}

void SimulatedPorts::advance(double seconds, const std::function<void(const Readings&)>& take) {
  time_ns += static_cast<std::int64_t>(seconds * 1e9);
  const std::size_t rows = header.counters.size() / nics_.size();
  Readings readings{0, time_ns, {rows, CounterValue{}}};
  for (Nic& each : nics_) {
    each.counts["rdma_bytes_out"] += each.out_bps / 8 * seconds;
    each.counts["rdma_bytes_in"] += each.in_bps / 8 * seconds;
    each.counts["pause_us_in"] += each.paused * 1e6 * seconds;
    each.counts["pause_us_out"] += each.pausing * 1e6 * seconds;
    each.counts[link_up_meaning] = each.is_up ? 1 : 0;
    for (std::size_t i = 0; i < simulated_meanings.size(); ++i)
      readings.values[i] =
          CounterValue{static_cast<std::int64_t>(each.counts[simulated_meanings.at(i)])};
    if (!each.is_readable)
      std::fill_n(readings.values.begin(), simulated_meanings.size() - 1, std::nullopt);
    if (each.is_heard) take(readings);
    readings.first_row += static_cast<int>(rows);
  }
}

}  // namespace crosstalk
