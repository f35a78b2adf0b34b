#include "bench/counters/launch_counters.hpp"

#include <iterator>

#include "bench/bootstrap/launch.hpp"
#include "bench/counters/kernel_counters.hpp"
#include "bench/counters/nic_counters.hpp"
#include "bench/counters/switch_counters.hpp"

namespace crosstalk {
namespace {

std::vector<CounterRow> collect_rows(const Communicator& world,
                                     const std::vector<CounterRow>& mine) {
  std::vector<CounterRow> rows;
  for (std::vector<CounterRow>& own : world.gather(mine))
    std::ranges::move(own, std::back_inserter(rows));
  return rows;
}

std::vector<NicPort> nics_of_host(const RankContext& context) {
  std::vector<NicPort> nics;
  for (const RankRow& row : context.host_rows()) {
    const auto is_same = [&](const NicPort& nic) {
      return nic.name == row.nic && nic.rdma_port == row.rdma_port;
    };
    if (!row.nic.empty() && std::ranges::none_of(nics, is_same)) nics.push_back(nic_port_of(row));
  }
  return nics;
}

Duration parse_switch_interval(const SwitchRequest& request) {
  if (request.interval.empty()) return std::chrono::seconds(1);
  if (request.command.empty()) throw InputError("it needs --switch-counters COMMAND");
  const Duration interval = parse_duration(request.interval);
  if (interval < std::chrono::milliseconds(10)) throw InputError("it must be at least 10ms");
  return interval;
}

void add_switches(LaunchCounters& counters, const SwitchRequest& request) {
  counters.switch_interval =
      located("--switch-interval", [&] { return parse_switch_interval(request); });
  if (request.command.empty()) return;
  const auto& set = counters.switches.emplace_back(
      std::make_unique<SwitchCounters>(request.command, counters.switch_interval));
  counters.first_switch_row = static_cast<int>(counters.rows.size());
  counters.rows.insert(counters.rows.end(), set->rows().begin(), set->rows().end());
}

}  // namespace

CounterSets host_counters(const std::vector<NicPort>& nics) {
  CounterSets sets;
  sets.push_back(std::make_unique<InterfaceCounters>(nics));
  sets.push_back(std::make_unique<ProtocolCounters>());
  for (const NicPort& nic : nics) sets.push_back(std::make_unique<NicCounters>(nic));
  return sets;
}

LaunchCounters find_counters(const RankContext& context, const SwitchRequest& switches) {
  return number_counters(
      context.world, context.own_row().host,
      context.host.is_first() ? host_counters(nics_of_host(context)) : CounterSets(), switches);
}

LaunchCounters number_counters(const Communicator& world, const std::string& host, CounterSets own,
                               const SwitchRequest& switches) {
  LaunchCounters found{.own = std::move(own)};
  std::vector<CounterRow> mine;
  for (const auto& set : found.own)
    for (const CounterRow& row : set->rows()) mine.emplace_back(row).host = host;
  const auto counts = world.allgather(static_cast<int>(mine.size()));
  for (int rank = 0; rank < world.rank(); ++rank) found.first_row += counts[rank];
  found.rows = collect_rows(world, mine);
  all_or_none(world, [&] {
    if (world.is_first()) add_switches(found, switches);
  });
  return found;
}

void PhaseCounters::start_switches() {
  if (!counters_.switches.empty()) switches_.emplace(counters_.switches, counters_.switch_interval);
}

void PhaseCounters::start_own(Duration interval) {
  if (!counters_.own.empty()) own_.emplace(counters_.own, interval);
}

void PhaseCounters::stop() {
  if (own_) own_->stop();
  if (switches_) switches_->stop();
}

std::vector<CounterSampleRow> PhaseCounters::rows(int phase, const ClockMap& clock) const {
  std::vector<CounterSampleRow> rows;
  if (own_) own_->add_rows(rows, phase, counters_.first_row, clock);
  if (switches_) switches_->add_rows(rows, phase, counters_.first_switch_row, clock);
  return rows;
}

}  // namespace crosstalk
