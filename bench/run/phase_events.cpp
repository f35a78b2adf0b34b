#include "bench/run/phase_events.hpp"

#include <fmt/format.h>

namespace crosstalk {
namespace {

/// A flap has a length, and what the NIC raised has a name.
struct RankEvent {
  int rank;
  std::int64_t time_ns;
  std::optional<Duration> length;
  NicEvent raised;
};

std::vector<RankEvent> own_events(const RunContext& run, const ClockMap& clock) {
  const int rank = run.context.world.rank();
  std::vector<RankEvent> events;
  for (const Flap& flap : run.watchdog.take_flaps())
    events.push_back({rank, clock.to_run(flap.began), flap.length});
  const bool has_seen_flap = !events.empty();
  for (const auto& [name, transport] : run.resources.transports) {
    const std::vector<NicEvent> reported = transport->take_events();
    run.watchdog.count_reported(reported);
    for (const NicEvent& event : reported)
      if (!event.is_link_change || !has_seen_flap)
        events.push_back({rank, clock.to_run(event.time), std::nullopt, event});
  }
  return events;
}

}  // namespace

std::vector<EventRow> gather_nic_events(const RunContext& run, int phase, const ClockMap& clock) {
  const RankNames& names = run.watchdog.names();
  const int trial = run.plan.phases[phase].trial + 1;
  const std::vector<RankEvent> own = own_events(run, clock);
  std::vector<EventRow> rows;
  const auto add = [&](const RankEvent& event) {
    const std::string nic = run.context.cluster.nic_of(event.rank).name;
    if (!event.length) {
      rows.push_back({phase, event.time_ns, std::nullopt, std::string(codes::nic_event.name()), nic,
                      fmt::format("The NIC of {} reported '{}' in trial {}.",
                                  names.rank(event.rank), event.raised.name.data(), trial)});
      return;
    }
    const std::string link = names.link(event.rank);
    rows.push_back(
        {phase, event.time_ns, event.length->count(), std::string(codes::link_flap.name()),
         link.empty() ? nic : link,
         fmt::format("The link of {} was down for {} in trial {}.", names.rank(event.rank),
                     format_seconds(seconds(*event.length)), trial)});
  };
  run.context.world.collect(
      std::ssize(own), [&](std::int64_t row) { return own[row]; },
      [&](const std::vector<RankEvent>& batch) { std::ranges::for_each(batch, add); });
  return rows;
}

}  // namespace crosstalk
