#include "watch/port_signs.hpp"

#include <fmt/format.h>

#include "core/checkup.hpp"

namespace crosstalk {
namespace {

constexpr double storm_share = 0.95;
/// A bad cable's errors and flaps come minutes apart, and are one fault.
constexpr int spans_between_faults = 30;

class PortSigns {
 public:
  PortSigns(const WatchedPort& port, std::vector<Sign>& signs) : port_(port), signs_(signs) {}

  void add_all() {
    const PortSpan& span = port_.span;
    add_storm();
    if (span.flaps > 0)
      add({.code = codes::link_flap,
           .summary = "its link went down",
           .advice = cable_advice,
           .evidence = {{"flaps", *port_.flaps}}},
          1, spans_between_faults);
    if (span.is_down && port_.is_nic)
      add({.code = codes::link_down, .summary = "its link is down", .advice = cable_advice});
    if (span.is_down && !port_.is_nic)
      add({.code = codes::switch_down,
           .summary = "it does not answer",
           .advice = "Check its power."});
    if (span.errors > 0)
      add({.code = codes::link_errors,
           .summary = fmt::format("its errors keep growing, by {:.0f} since the watch began",
                                  *port_.errors),
           .advice = cable_advice,
           .evidence = {{"errors", *port_.errors}}},
          persistent_spans, spans_between_faults);
    if (!span.stuck_counter.empty() && span.lost_counter.empty())
      add({.code = codes::counter_lost,
           .summary = fmt::format("{} is stuck at its ceiling, so growth cannot be seen",
                                  span.stuck_counter),
           .advice = "Clear it with `perfquery -R`."});
  }

  void add_lost() {
    add({.code = codes::counter_lost,
         .summary =
             fmt::format("{} can no longer be read, so it is not watched", port_.span.lost_counter),
         .advice = "Check that the device is still there."});
  }

 private:
  static constexpr const char* cable_advice =
      "Check the cable, the optics and the port at its other end.";

  void add_storm() {
    const PortSpan& span = port_.span;
    const double share = std::max(span.paused, span.pausing).value_or(0);
    const bool is_source = span.storms > 0 || span.pausing >= storm_share;
    if (!is_source && share < storm_share) return;
    add({.code = codes::pause_storm,
         .summary = span.storms > 0 ? "its driver reports a pause storm"
                    : is_source
                        ? fmt::format("it pauses its switch {:.0f}% of the time", 100 * share)
                        : fmt::format("it is paused {:.0f}% of the time", 100 * share),
         .advice = is_source
                       ? "Check this host's PCIe link and memory, and that the PFC watchdog is on."
                       : "Look for a wide incast, a stalled receiver or a PFC deadlock.",
         .evidence = {{"paused_share", share}}},
        span.storms > 0 ? 1 : persistent_spans, persistent_spans);
  }

  void add(Finding finding, int spans_to_raise = persistent_spans, int spans_to_forget = 1) {
    finding.severity = Severity::warning;
    finding.subjects = {port_.subject};
    finding.summary = fmt::format("{}: {}.", port_.subject.name, finding.summary);
    signs_.push_back({std::move(finding), spans_to_raise, spans_to_forget});
  }

  const WatchedPort& port_;
  std::vector<Sign>& signs_;
};

}  // namespace

std::vector<Sign> signs_at_ports(const std::vector<WatchedPort>& ports) {
  std::map<std::string, bool> was_heard;
  for (const WatchedPort& port : ports)
    if (port.is_nic) was_heard[port.subject.host] |= port.span.was_read;
  std::vector<Sign> signs;
  std::vector<std::string> lost_on_switches;
  for (const WatchedPort& port : ports) {
    PortSigns(port, signs).add_all();
    if (port.span.lost_counter.empty()) continue;
    if (port.is_nic)
      PortSigns(port, signs).add_lost();
    else
      lost_on_switches.push_back(port.subject.name);
  }
  if (!lost_on_switches.empty())
    signs.push_back({{codes::counter_lost,
                      Severity::warning,
                      {Subject::other("the switches")},
                      fmt::format("{}: no longer read, so not watched.", some_of(lost_on_switches)),
                      "Check the command of --switch-counters."}});
  for (const auto& [host, is_heard] : was_heard)
    if (!is_heard)
      signs.push_back({{codes::host_missing,
                        Severity::warning,
                        {Subject::of_host(host)},
                        fmt::format("{}: no readings arrive, so it is not watched.", host),
                        "Check that it is up, and that no call into its NICs' driver hangs."}});
  return signs;
}

}  // namespace crosstalk
