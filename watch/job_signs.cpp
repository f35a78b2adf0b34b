#include "watch/job_signs.hpp"

#include <fmt/format.h>

#include <functional>

#include "core/checkup.hpp"
#include "core/units.hpp"

namespace crosstalk {
namespace {

using Jobs = std::vector<const WatchedJob*>;

std::string rate_text(std::optional<double> bps) { return format_rate(Rate{bps.value_or(0)}); }

std::string incast_text(const WatchedJob& job) {
  return fmt::format("an incast of {} into {}", rate_text(job.incast_sink->span.in_bps),
                     job.incast_sink->subject.name);
}

/// Counters do not say where traffic goes, so these are suspects, by the best evidence that any
/// has. An incast that pauses others pauses its own senders too.
std::pair<Jobs, std::string> suspects_for(const WatchedJob& victim, Jobs senders) {
  std::ranges::stable_sort(senders, std::greater(),
                           [](const WatchedJob* job) { return job->rates.out_bps; });
  const auto those = [&](auto test) {
    Jobs found;
    std::ranges::copy_if(senders, std::back_inserter(found), test);
    return found;
  };
  const auto began_with_it = [&](const WatchedJob* job) {
    return std::abs(job->sending_spans - victim.paused_spans) <= 1;
  };
  Jobs incasts = those(
      [](const WatchedJob* job) { return job->incast_sink != nullptr && job->paused_spans > 0; });
  if (std::ranges::any_of(incasts, began_with_it))
    std::erase_if(incasts, std::not_fn(began_with_it));
  if (!incasts.empty()) return {incasts, "sent " + incast_text(*incasts.front())};
  if (const Jobs started = those(began_with_it); !started.empty())
    return {started, "began to send " + rate_text(started.front()->rates.out_bps)};
  if (senders.empty()) return {};
  return {senders, "sent " + rate_text(senders.front()->rates.out_bps)};
}

Finding paused_finding(const WatchedJob& job, const std::map<std::string, WatchedJob>& jobs) {
  const PortSpan& worst = job.most_paused->span;
  Finding finding{codes::job_paused, Severity::warning, {Subject::of_job(job.rates.job)}};
  finding.summary =
      fmt::format("{} is paused {} on {}", job.rates.job,
                  worst.paused ? fmt::format("{:.0f}% of the time", 100 * *worst.paused)
                               : fmt::format("{:.0f} times a second", *worst.pause_frames_per_s),
                  job.most_paused->subject.name);
  if (worst.paused) finding.evidence["paused_share"] = *worst.paused;
  if (worst.pause_frames_per_s) finding.evidence["pause_frames_per_s"] = *worst.pause_frames_per_s;
  if (job.incast_sink != nullptr) {
    finding.summary += fmt::format(", while it sends {}.", incast_text(job));
    finding.advice = "Check that DCQCN is on, or give the job a traffic class of its own.";
    return finding;
  }
  Jobs senders;
  for (const auto& [name, other] : jobs)
    if (&other != &job && other.sending_spans > 0) senders.push_back(&other);
  const auto [suspects, deed] = suspects_for(job, std::move(senders));
  if (suspects.empty()) {
    finding.summary += ", while no other watched job sends.";
    finding.advice = "Its own flows may collide, or the cause is on hosts that are not watched.";
    return finding;
  }
  constexpr std::size_t most_named = 8;
  std::vector<std::string> others;
  for (const WatchedJob* suspect : suspects) {
    if (finding.subjects.size() <= most_named)
      finding.subjects.push_back(Subject::of_job(suspect->rates.job));
    if (suspect != suspects.front()) others.push_back(suspect->rates.job);
  }
  finding.summary += fmt::format(", while {} {}{}.", suspects.front()->rates.job, deed,
                                 others.empty() ? "" : "; also sending: " + some_of(others));
  finding.evidence["sender_bps"] = *suspects.front()->rates.out_bps;
  finding.advice =
      "Give the jobs different traffic classes, or reproduce it with `crosstalk run victim-flow`.";
  return finding;
}

Sign fallen_sign(const WatchedJob& job) {
  const bool has_stopped = job.state == TrafficHistory::State::stopped;
  const double usual = job.history.usual_bps() * job.rates.nics_read;
  const double now = std::max(job.rates.out_bps, job.rates.in_bps).value_or(0);
  return {{has_stopped ? codes::traffic_stopped : codes::bandwidth_drop,
           Severity::warning,
           {Subject::of_job(job.rates.job)},
           has_stopped ? fmt::format("{}: its traffic has stopped; it is usually {}.",
                                     job.rates.job, rate_text(usual))
                       : fmt::format("{}: its traffic has fallen to {}, from the usual {}.",
                                     job.rates.job, rate_text(now), rate_text(usual)),
           has_stopped ? "Check whether it has ended, is saving a checkpoint, or hangs."
                       : "Check the other alerts, and the job's step time.",
           {{"bps", now}, {"usual_bps", usual}}},
          1};  // the history has waited already
}

}  // namespace

std::vector<Sign> signs_in_jobs(const std::map<std::string, WatchedJob>& jobs) {
  std::vector<Sign> signs;
  for (const auto& [name, job] : jobs) {
    if (job.paused_spans > 0)
      signs.push_back({paused_finding(job, jobs), persistent_spans, persistent_spans});
    if (job.state != TrafficHistory::State::usual && job.rates.nics_read > 0)
      signs.push_back(fallen_sign(job));
  }
  return signs;
}

}  // namespace crosstalk
