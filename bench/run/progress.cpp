#include "bench/run/progress.hpp"

#include <fmt/format.h>

#include <cstdio>

#include "core/text.hpp"

namespace crosstalk {
namespace {

Duration planned_length(const Plan& plan, const Phase& phase) {
  const Timing& timing = plan.arms[phase.arm].timing;
  return timing.warmup + timing.duration;
}

std::string format_clock(Duration left) {
  const auto total = std::chrono::ceil<std::chrono::seconds>(left).count();
  if (total < 3600) return fmt::format("{}:{:02}", total / 60, total % 60);
  return fmt::format("{}:{:02}:{:02}", total / 3600, total / 60 % 60, total % 60);
}

}  // namespace

Progress::Progress(const Plan& plan, int first_phase)
    : plan_(plan), bandwidths_(plan.arms.front().jobs.size()) {
  for (const Phase& each : std::span(plan.phases).subspan(first_phase))
    planned_in_all_ += planned_length(plan, each);
}

std::vector<EventRow> Progress::find_drops(std::int64_t time_ns) {
  const Phase& phase = plan_.phases[phase_];
  std::vector<EventRow> events;
  for (int job = 0; job < std::ssize(bandwidths_); ++job) {
    if (!phase.runs(job)) continue;
    const auto usual =
        alarms_[{plan_.job_row(phase.arm, job), phase.alone.has_value()}].add(bandwidths_[job]);
    if (!usual) continue;
    const std::string& name = plan_.arms[phase.arm].jobs[job].name;
    events.push_back(
        {phase_, time_ns, std::nullopt, std::string(codes::bandwidth_drop.name()), name,
         fmt::format(
             "The bandwidth of {} fell from {} to {} by trial {}, and had been down for {} trials.",
             name, format_bandwidth(*usual), format_bandwidth(bandwidths_[job]), phase.trial + 1,
             DropAlarm::phases_to_persist)});
    fmt::print(stderr, "crosstalk: alert: {}\n", events.back().summary);
  }
  return events;
}

void Progress::begin_phase(int phase) {
  constexpr Duration first_pause = std::chrono::milliseconds(1500);
  static constexpr Duration longest_pause = std::chrono::minutes(1);

  phase_ = phase;
  phase_began_ = now();
  for (auto& bandwidth : bandwidths_) bandwidth = 0;
  ticker_.emplace(first_pause, [this] {
    print(false);
    return std::min(2 * (now() - phase_began_), longest_pause);
  });
}

void Progress::end_phase() {
  ticker_.reset();
  planned_before_ += planned_length(plan_, plan_.phases[phase_]);
  print(true);
}

/// The phases to come are taken to overrun their plan as the finished ones did.
Duration Progress::time_left(bool phase_has_ended) const {
  const Time boundary = phase_has_ended ? now() : phase_began_;
  const double stretch = planned_before_ > Duration::zero()
                             ? seconds(boundary - run_began_) / seconds(planned_before_)
                             : 1;
  const Duration left = scaled(planned_in_all_ - planned_before_, stretch);
  if (phase_has_ended) return left;
  return left - std::min(now() - phase_began_,
                         scaled(planned_length(plan_, plan_.phases[phase_]), stretch));
}

void Progress::print(bool phase_has_ended) const {
  constexpr std::size_t most_jobs_shown = 8;
  const Phase& phase = plan_.phases[phase_];
  const Arm& arm = plan_.arms[phase.arm];
  std::vector<std::string> jobs;
  for (int job = 0; job < std::ssize(arm.jobs) && jobs.size() <= most_jobs_shown; ++job) {
    if (!phase.runs(job)) continue;
    const double bandwidth = bandwidths_[job];
    jobs.push_back(jobs.size() == most_jobs_shown
                       ? "..."
                       : arm.jobs[job].name + ' ' +
                             (bandwidth > 0 ? format_bandwidth(bandwidth) : "starting"));
  }
  const std::string total = std::to_string(plan_.phases.size());
  fmt::print(stderr, "[{:{}}/{}] {:7} {} left | trial {}{}, {}: {}\n", phase_ + 1, total.size(),
             total, phase_has_ended ? "saved" : "running", format_clock(time_left(phase_has_ended)),
             phase.trial + 1, plan_.arms.size() > 1 ? ", " + arm.name : "",
             phase.alone ? "alone" : "together", join(jobs));
}

}  // namespace crosstalk
