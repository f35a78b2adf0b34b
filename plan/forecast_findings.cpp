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

std::string describe(PathModel model, Paths policy) {
  if (model == PathModel::by_flow)
    return "are means over random ECMP hashing; a single trial may differ widely";
  if (model == PathModel::by_link)
    return "are means over random ECMP hashing, drawn link by link because it has so many flows";
  return fmt::format(
      "assume an even spread over equal-cost paths, since it has too many flows to "
      "steer on paper{}",
      policy == Paths::collide || policy == Paths::pinned
          ? fmt::format("; with paths = {} it will be slower", name_of(policy))
          : "");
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
      if (cluster_.fabric) check_times(arm.jobs[i], forecast.jobs[i]);
    }
    if (cluster_.fabric && !arm.has_steering()) check_sharing(forecast);
  }

  /// A finding that holds in only some arms names them.
  std::vector<Finding> findings() && {
    constexpr std::size_t most_named = 4;
    for (Finding& finding : findings_) {
      const Occurrences& seen = by_summary_[finding.summary];
      if (seen.arms.size() != plan_.arms.size()) {
        finding.summary.pop_back();
        finding.summary += seen.arms.size() > most_named
                               ? fmt::format(" (in {} arms).", seen.arms.size())
                               : fmt::format(" (with {}).", join(seen.arms, "; "));
      }
      if (!seen.figures.empty()) finding.summary += ' ' + seen.figures;
    }
    return std::move(findings_);
  }

 private:
  struct Occurrences {
    std::vector<std::string> arms;
    std::string figures;  ///< empty where the arms differ in them
  };

  /// `figures` is a sentence apart from the summary, so that a sweep still gives one finding.
  void add(Finding finding, const std::string& figures = "") {
    Occurrences& seen = by_summary_[finding.summary];
    if (seen.arms.empty()) {
      findings_.push_back(std::move(finding));
      seen.figures = figures;
    } else if (seen.figures != figures) {
      seen.figures.clear();
    }
    seen.arms.push_back(arm_->name);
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
         .advice = would_fit ? "A scheduler would have to split or queue it too." : "",
         .evidence = {{"racks", spans.racks}, {"pods", spans.pods}}});
  }

  void check_host_copies(const Job& job, const JobForecast& forecast) {
    if (!forecast.host_copy_limited) return;
    add({.code = codes::host_copy_limit,
         .severity = Severity::warning,
         .subjects = {Subject::of_job(job.name)},
         .summary = fmt::format(
             "{} is limited by copies through host memory, so its times do not measure the fabric.",
             job.name),
         .advice = R"(Use memory = "cuda" to copy over NVLink or PCIe, )"
                   R"(or in_host = "skip" to load the NICs without the copies.)",
         .evidence = {{"in_host_rate_bps", forecast.in_host_rate->bits_per_second},
                      {"in_host_bytes", static_cast<double>(forecast.footprint->busiest_in_host)}}},
        fmt::format("A rank copies {} per iteration at {}.",
                    format_size(forecast.footprint->busiest_in_host),
                    format_bandwidth(forecast.in_host_rate->bytes_per_second())));
  }

  void check_copy_launches(const Job& job, const JobForecast& forecast) {
    if (!forecast.copy_launch_limited) return;
    add({.code = codes::copy_launch_limit,
         .severity = Severity::warning,
         .subjects = {Subject::of_job(job.name)},
         .summary = fmt::format("{} is limited by the launch overhead of GPU-to-GPU copies, so its "
                                "times do not measure the fabric.",
                                job.name),
         .advice = R"(Use a larger size, or in_host = "skip" to load the NICs without the copies.)",
         .evidence = {{"copy_launches_s", forecast.copy_launches_s}}},
        fmt::format("The launches take {} per iteration.",
                    format_seconds(forecast.copy_launches_s)));
  }

  void check_skipping(const Job& job, const JobForecast& forecast) {
    if (!job.skips_in_host()) return;
    add(in_host_skipped(job.name));
    if (!forecast.skips_forwarding) return;
    add({.code = codes::forwarding_skipped,
         .severity = Severity::warning,
         .subjects = {Subject::of_job(job.name)},
         .summary = fmt::format("{} skips in-host copies, so changing rails costs it nothing and "
                                "its times cannot be used to compare topologies.",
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
         .advice = R"(Use pattern = "rail-allreduce" to load them all, as NCCL does.)"});
  }

  void check_times(const Job& job, const JobForecast& forecast) {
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
                                  forecast.links.loads.empty() ? "it sends only inside its hosts"
                                                               : "it is latency-bound"),
           .advice = forecast.links.loads.empty() ? "Run it on more hosts." : "Use a larger size.",
           .evidence = {{"wire_s", expected.wire_s}, {"latency_s", expected.latency_s}}},
          forecast.links.loads.empty()
              ? ""
              : fmt::format("An iteration spends {} on the wire and {} on latency.",
                            format_seconds(expected.wire_s), format_seconds(expected.latency_s)));
    if (!forecast.links.paths_known)
      add({.code = codes::paths_unknown,
           .subjects = {Subject::of_job(job.name)},
           .summary = fmt::format("The expected times of {} {}.", job.name,
                                  describe(forecast.path_model, job.transport.paths))});
    if (!forecast.in_host_rate && forecast.footprint->busiest_in_host > 0)
      add({.code = codes::in_host_rate_unknown,
           .subjects = {Subject::of_job(job.name)},
           .summary = fmt::format("The expected times of {} leave out its traffic inside hosts.",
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
         .summary = "The jobs share no link, so they do not compete for link bandwidth.",
         .advice =
             std::ranges::all_of(arm_->jobs,
                                 [](const Job& job) { return job.placement == "scattered"; })
                 ? "To make them share uplinks, launch on more hosts, under several leaves of each "
                   "rail."
                 : R"(To make them share uplinks, send each across the spines: placement = "scattered".)"});
  }

  const Plan& plan_;
  const Cluster& cluster_;
  int rack_size_;
  int pod_size_;
  const Arm* arm_ = nullptr;
  std::vector<Finding> findings_;
  std::map<std::string, Occurrences> by_summary_;
};

}  // namespace

Finding in_host_skipped(const std::string& job) {
  return {
      .code = codes::in_host_skipped,
      .subjects = {Subject::of_job(job)},
      .summary = fmt::format(
          "{} is timed with only the traffic that crosses NICs; copies inside hosts are skipped.",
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
