#include "plan/forecast_findings.hpp"

#include <fmt/format.h>

#include <map>

#include "core/text.hpp"

namespace crosstalk {
namespace {

int most_ranks_in(const std::vector<Location>& locations, int Location::*unit) {
  std::map<int, int> ranks;
  int most = 0;
  for (const Location& location : locations) most = std::max(most, ++ranks[location.*unit]);
  return most;
}

class Reviewer {
 public:
  Reviewer(const Plan& plan, const Cluster& cluster, const std::vector<Location>& locations)
      : plan_(plan),
        cluster_(cluster),
        rack_size_(most_ranks_in(locations, &Location::rack)),
        pod_size_(most_ranks_in(locations, &Location::pod)) {}

  void review(const Arm& arm, const ArmForecast& forecast) {
    arm_ = &arm;
    for (std::size_t i = 0; i < arm.jobs.size(); ++i) {
      check_split(arm.jobs[i], forecast.jobs[i]);
      check_host_copies(arm.jobs[i], forecast.jobs[i]);
      check_copy_launches(arm.jobs[i], forecast.jobs[i]);
      check_skipping(arm.jobs[i], forecast.jobs[i]);
      check_nics(arm.jobs[i], forecast.jobs[i]);
      if (cluster_.fabric) check_times(arm.jobs[i], forecast.jobs[i], forecast.path_draws);
    }
    if (cluster_.fabric && !arm.has_steering()) check_sharing(forecast);
  }

  /// A finding that holds in only some arms names them.
  std::vector<Finding> findings() && {
    constexpr std::size_t most_named = 4;
    for (Finding& finding : findings_) {
      std::vector<std::string>& arms = arms_by_summary_[finding.summary];
      const auto count = std::ssize(arms);
      if (count == std::ssize(plan_.arms)) continue;
      finding.summary.pop_back();
      finding.summary += arms.size() > most_named ? fmt::format(" (in {} arms).", count)
                                                  : fmt::format(" (with {}).", join(arms, "; "));
    }
    return std::move(findings_);
  }

 private:
  void add(Finding finding) {
    std::vector<std::string>& arms = arms_by_summary_[finding.summary];
    if (arms.empty()) findings_.push_back(std::move(finding));
    arms.push_back(arm_->name);
  }

  void check_split(const Job& job, const JobForecast& forecast) {
    const Spans& spans = forecast.spans;
    if (spans.racks == 1 || (job.placement != "packed" && job.placement != "min-cut")) return;
    const bool over_pods = spans.pods > 1;
    const std::string_view unit = over_pods ? "pod" : "rack";
    const bool would_fit = job.workload.ranks <= (over_pods ? pod_size_ : rack_size_);
    add({.code = codes::job_split,
         .severity = would_fit ? Severity::warning : Severity::info,
         .subjects = {Subject::of_job(job.name)},
         .summary =
             fmt::format("{} is split over {}, because {}.", job.name,
                         counted(over_pods ? spans.pods : spans.racks, unit),
                         would_fit ? fmt::format("the other jobs leave no {} with room", unit)
                                   : fmt::format("no {} is large enough", unit)),
         .advice = would_fit ? "A scheduler would have to split it too, or make it wait." : "",
         .evidence = {{"racks", spans.racks}, {"pods", spans.pods}}});
  }

  void check_host_copies(const Job& job, const JobForecast& forecast) {
    if (!forecast.host_copy_limited) return;
    add({.code = codes::host_copy_limit,
         .severity = Severity::warning,
         .subjects = {Subject::of_job(job.name)},
         .summary = fmt::format("Copying through host memory limits {}, so its times give no "
                                "verdict on the wiring.",
                                job.name),
         .advice = R"(Use memory = "cuda", so that the copies cross the GPUs' own interconnect, )"
                   R"(or in_host = "skip" to load the NICs without them.)",
         .evidence = {
             {"in_host_rate_bps", forecast.in_host_rate->bits_per_second},
             {"in_host_bytes", static_cast<double>(forecast.footprint->busiest_in_host)}}});
  }

  void check_copy_launches(const Job& job, const JobForecast& forecast) {
    if (!forecast.copy_launch_limited) return;
    add({.code = codes::copy_launch_limit,
         .severity = Severity::warning,
         .subjects = {Subject::of_job(job.name)},
         .summary = fmt::format("Launching the copies between GPUs limits {}, so its times give no "
                                "verdict on the wiring.",
                                job.name),
         .advice = R"(Use a larger size, or in_host = "skip" to load the NICs without them.)",
         .evidence = {{"copy_launches_s", forecast.copy_launches_s}}});
  }

  void check_skipping(const Job& job, const JobForecast& forecast) {
    if (!job.skips_in_host()) return;
    add(in_host_skipped(job.name));
    if (!forecast.skips_forwarding) return;
    add({.code = codes::forwarding_skipped,
         .severity = Severity::warning,
         .subjects = {Subject::of_job(job.name)},
         .summary = fmt::format("{} changes rails at no cost, since it skips the copies inside "
                                "hosts, so its times give no verdict on the wiring.",
                                job.name),
         .advice = R"(To count that cost, use memory = "cuda" and in_host = "copy".)",
         .evidence = {{"forwarded_bytes", static_cast<double>(forecast.footprint->forwarded)}}});
  }

  void check_nics(const Job& job, const JobForecast& forecast) {
    const Spans& spans = forecast.spans;
    if (!job.pattern->is_ring || spans.hosts == 1) return;
    const int loaded = forecast.footprint->nics_loaded;
    if (2 * loaded > spans.nics) return;
    add({.code = codes::few_nics_loaded,
         .subjects = {Subject::of_job(job.name)},
         .summary = fmt::format("{} is a flat ring, so it sends on {} of its {} NICs.", job.name,
                                loaded, spans.nics),
         .advice = "rail-allreduce loads them all, as NCCL does."});
  }

  void check_times(const Job& job, const JobForecast& forecast, int path_draws) {
    if (!forecast.expected)
      return add({.code = codes::no_expected_time,
                  .subjects = {Subject::of_job(job.name)},
                  .summary = fmt::format("{} has no expected time, because {}.", job.name,
                                         forecast.absent_because)});
    const ExpectedTimes& expected = *forecast.expected;
    if (forecast.links.loads.empty() || expected.wire_s < expected.latency_s)
      add({.code = codes::job_too_small,
           .severity = job.pattern->measures_latency ? Severity::info : Severity::warning,
           .subjects = {Subject::of_job(job.name)},
           .summary = fmt::format("{} is too small to load a link: {}.", job.name,
                                  forecast.links.loads.empty() ? "it stays inside its hosts"
                                                               : "it spends more time on latency"),
           .advice =
               forecast.links.loads.empty() ? "Give it more hosts." : "Give it a larger size.",
           .evidence = {{"wire_s", expected.wire_s}, {"latency_s", expected.latency_s}}});
    if (!forecast.links.paths_known)
      add({.code = codes::paths_unknown,
           .subjects = {Subject::of_job(job.name)},
           .summary = fmt::format(
               "The expected times of {} {}.", job.name,
               path_draws > 0 ? "are means over random hashing, and one trial may be far from them"
                              : "take its flows as evenly spread over equal paths, and flows that "
                                "collide will be slower")});
    if (!forecast.in_host_rate && forecast.footprint->busiest_in_host > 0)
      add({.code = codes::in_host_rate_unknown,
           .subjects = {Subject::of_job(job.name)},
           .summary = fmt::format("The expected times of {} leave out what it sends inside hosts.",
                                  job.name),
           .advice = "Add in-host=RATE to the fabric."});
  }

  void check_sharing(const ArmForecast& forecast) {
    const auto is_known = [](const JobForecast& job) { return job.footprint.has_value(); };
    if (forecast.jobs.size() < 2 || !forecast.shared.empty() ||
        !std::ranges::all_of(forecast.jobs, is_known))
      return;
    add({.code = codes::no_shared_link,
         .severity = Severity::warning,
         .summary = "The jobs share no link, so they cannot slow each other by sharing one.",
         .advice =
             R"(To make them meet, put each under several leaves, as placement = "spread" does.)"});
  }

  const Plan& plan_;
  const Cluster& cluster_;
  int rack_size_;
  int pod_size_;
  const Arm* arm_ = nullptr;
  std::vector<Finding> findings_;
  std::map<std::string, std::vector<std::string>> arms_by_summary_;
};

}  // namespace

Finding in_host_skipped(const std::string& job) {
  return {.code = codes::in_host_skipped,
          .subjects = {Subject::of_job(job)},
          .summary = fmt::format("{} is timed with only the traffic that crosses NICs, so that "
                                 "copies inside hosts do not set its pace.",
                                 job),
          .advice = R"(Set in_host = "copy" to time those too.)"};
}

std::vector<Finding> doubts_about(const Fabric& fabric) {
  std::vector<Finding> doubts;
  doubts.reserve(fabric.notes.size());
  for (const std::string& note : fabric.notes)
    doubts.push_back({.code = codes::fabric_doubt, .severity = Severity::warning, .summary = note});
  return doubts;
}

std::vector<Finding> findings_of(const Forecast& forecast, const Plan& plan, const Cluster& cluster,
                                 const std::vector<Location>& locations) {
  Reviewer reviewer(plan, cluster, locations);
  for (std::size_t arm = 0; arm < plan.arms.size(); ++arm)
    reviewer.review(plan.arms[arm], forecast.arms[arm]);
  return std::move(reviewer).findings();
}

}  // namespace crosstalk
