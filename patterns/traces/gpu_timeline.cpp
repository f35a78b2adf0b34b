#include "patterns/traces/gpu_timeline.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace crosstalk {
namespace {

std::vector<KernelTime> united(std::vector<KernelTime> times) {
  std::sort(times.begin(), times.end());
  std::size_t kept = 0;
  for (const KernelTime time : times)
    if (kept > 0 && time.start <= times[kept - 1].end)
      times[kept - 1].end = std::max(times[kept - 1].end, time.end);
    else
      times[kept++] = time;
  times.resize(kept);
  return times;
}

/// The part of a call in which the GPU had nothing else to do, if it waited for the call.
std::optional<KernelTime> wait_for(KernelTime call, const std::vector<KernelTime>& busy,
                                   const std::vector<double>& ends) {
  constexpr double prompt_us = 100;
  const auto next = std::ranges::lower_bound(busy, call.end, {}, &KernelTime::start);
  const double idle_since =
      next == busy.begin() ? std::numeric_limits<double>::lowest() : next[-1].end;
  if (idle_since >= call.end) return std::nullopt;
  if (next != busy.end()) {
    const double last_end = std::ranges::upper_bound(ends, next->start)[-1];
    const double idle_us = last_end - idle_since;
    // A launch that was queued follows at once, and one that the CPU held back takes a little
    // longer.
    if (next->start - last_end > std::max(std::min(prompt_us, idle_us), idle_us / 2))
      return std::nullopt;
  }
  return KernelTime{std::max(call.start, idle_since), call.end};
}

}  // namespace

void place_calls(CallTrace& trace, const std::vector<KernelTime>& calls,
                 std::vector<KernelTime> compute) {
  if (calls.empty()) return;
  const std::vector<KernelTime> busy = united(std::move(compute));
  std::vector<double> ends(calls.size());
  std::ranges::transform(calls, ends.begin(), &KernelTime::end);
  std::ranges::sort(ends);
  std::vector<KernelTime> waits;
  for (const KernelTime call : calls)
    if (const auto wait = wait_for(call, busy, ends)) waits.push_back(*wait);
  waits = united(std::move(waits));
  std::vector<double> waited{0};
  for (const KernelTime wait : waits) waited.push_back(waited.back() + wait.end - wait.start);

  KernelTime whole{std::ranges::min(calls, {}, &KernelTime::start).start, ends.back()};
  if (!busy.empty())
    whole = {std::min(whole.start, busy.front().start), std::max(whole.end, busy.back().end)};
  const auto clock_at = [&](double time) {
    const auto next = std::ranges::lower_bound(waits, time, {}, &KernelTime::end);
    const double stopped = next != waits.end() ? std::min(time, next->start) : time;
    return std::llround(1e3 * (stopped - whole.start - waited[next - waits.begin()]));
  };
  trace.compute_ns = clock_at(whole.end);
  for (std::size_t i = 0; i < calls.size(); ++i) {
    trace.calls[i].issued_ns = clock_at(calls[i].start);
    trace.calls[i].needed_ns =
        wait_for(calls[i], busy, ends) ? clock_at(calls[i].end) : trace.compute_ns;
  }
}

}  // namespace crosstalk
