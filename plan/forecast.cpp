#include "plan/forecast.hpp"

#include <fmt/format.h>

#include <map>

#include "plan/critical_path.hpp"
#include "plan/expected_times.hpp"
#include "plan/forecast_findings.hpp"
#include "plan/in_host.hpp"

namespace crosstalk {
namespace {

Spans spans_of(const std::vector<Location>& locations) {
  return {count_distinct(locations, &Location::host), count_distinct(locations, &Location::nic),
          count_distinct(locations, &Location::leaf), count_distinct(locations, &Location::rack),
          count_distinct(locations, &Location::pod)};
}

std::vector<BusyLink> loaded_links(const ArmForecast& arm, const Fabric& fabric) {
  std::vector<BusyLink> links(2 * fabric.links.size());
  for (int job = 0; job < std::ssize(arm.jobs); ++job)
    for (const LinkLoad& load : arm.jobs[job].links.loads) {
      BusyLink& link = links[load.direction.index()];
      link.direction = load.direction;
      link.bytes += load.bytes;
      link.jobs.push_back(job);
      if (const auto rate = fabric.known_rate(load.direction.link()))
        link.seconds = link.bytes / rate->bytes_per_second();
    }
  std::erase_if(links, [](const BusyLink& link) { return link.jobs.empty(); });
  return links;
}

std::vector<SharedLinks> shared_links(const std::vector<BusyLink>& links, const ArmForecast& arm) {
  std::map<std::vector<int>, std::vector<LinkDirection>> directions_by_jobs;
  for (const BusyLink& link : links)
    if (link.jobs.size() > 1) directions_by_jobs[link.jobs].push_back(link.direction);
  std::vector<SharedLinks> shared;
  shared.reserve(directions_by_jobs.size());
  for (auto& entry : directions_by_jobs)
    shared.push_back({entry.first, std::move(entry.second),
                      std::ranges::all_of(
                          entry.first, [&](int job) { return arm.jobs[job].links.paths_known; })});
  std::ranges::stable_sort(shared, std::greater{},
                           [](const SharedLinks& set) { return set.directions.size(); });
  return shared;
}

std::vector<BusyLink> busiest_of(std::vector<BusyLink> links) {
  constexpr std::size_t most_listed = 8;
  const bool all_have_rates =
      std::ranges::all_of(links, [](const BusyLink& link) { return link.seconds.has_value(); });
  const auto order = [&](const BusyLink& link) {
    // Rounding keeps equal loads in the fabric's order, whatever order they were summed in.
    return std::pair(-static_cast<float>(all_have_rates ? *link.seconds : link.bytes),
                     link.direction);
  };
  const auto listed = static_cast<std::ptrdiff_t>(std::min(most_listed, links.size()));
  std::ranges::partial_sort(links, links.begin() + listed, {}, order);
  return {links.begin(), links.begin() + listed};
}

class Forecaster {
 public:
  Forecaster(const Plan& plan, const Cluster& cluster, const Conditions& conditions)
      : plan_(plan),
        cluster_(cluster),
        fabric_(cluster.fabric.get()),
        conditions_(conditions),
        locations_(locate_ranks(fabric_, cluster.host_of_rank, cluster.nic_of_rank)) {
    if (fabric_ != nullptr) mapper_.emplace(*fabric_);
  }

  [[nodiscard]] const std::vector<Location>& locations() const { return locations_; }

  ArmForecast of_arm(int index) {
    const Arm& arm = plan_.arms[index];
    ArmForecast result;
    for (int job = 0; job < std::ssize(arm.jobs); ++job) {
      result.jobs.push_back(of_job(arm.jobs[job], plan_.job_row(index, job)));
      result.jobs.back().round_s = seconds(step_latency(arm.jobs[job], arm, conditions_));
    }
    for (std::size_t i = 0; i < arm.jobs.size() && arm.link_rate; ++i) {
      const Job& job = arm.jobs[i];
      JobForecast& own = result.jobs[i];
      own.critical_path_s =
          critical_path_bytes(job, locations_) / arm.link_rate->bytes_per_second();
      own.roofline_s =
          job.has_graph() ? shortest_step_s(job, locations_, *arm.link_rate) : own.critical_path_s;
    }
    if (fabric_ == nullptr) return result;
    expect_times(result, arm, {*fabric_, *mapper_, locations_, conditions_, cluster_});
    std::vector<BusyLink> links = loaded_links(result, *fabric_);
    result.shared = shared_links(links, result);
    result.busiest = busiest_of(std::move(links));
    return result;
  }

 private:
  JobForecast of_job(const Job& job, int row) {
    std::vector<Location> locations = locations_of(job.ranks, locations_);
    JobForecast result{.spans = spans_of(locations)};
    if (job.pattern->is_opaque()) {
      result.absent_because = fmt::format("{} chooses its own flows", job.pattern->name);
      return result;
    }
    const Demand demand = job.pattern->demand(job.workload);
    const PlacedDemand placed{demand, std::move(locations), job.rails.get()};
    result.footprint = footprint_of(placed);
    result.in_host_rate = conditions_.in_host_rate(row, cluster_);
    if (job.skips_in_host()) {
      result.footprint->busiest_in_host = 0;
      result.skips_forwarding = result.footprint->forwarded > 0;
    } else {
      result.copy_launches_s = conditions_.copy_launches_s(row);
    }
    if (fabric_ == nullptr) {
      result.absent_because = "no fabric was given";
      return result;
    }
    result.links = mapper_->map(placed);
    return result;
  }

  const Plan& plan_;
  const Cluster& cluster_;
  const Fabric* fabric_;
  const Conditions& conditions_;
  std::vector<Location> locations_;
  std::optional<LoadMapper> mapper_;
};

/// The links' time is the model's where there is a fabric, and otherwise the busiest NIC's.
void find_limits(const Job& job, JobForecast& forecast, const Cluster& cluster) {
  if (!forecast.footprint || forecast.footprint->host.bytes == 0 ||
      (!forecast.expected && !cluster.link_rate))
    return;
  const double nic_s = cluster.link_rate
                           ? static_cast<double>(forecast.footprint->busiest_direction) /
                                 cluster.link_rate->bytes_per_second()
                           : 0;
  // Copies that are short beside the compute of a step set no pace.
  const double wire_s =
      std::max(forecast.expected ? forecast.expected->wire_s : nic_s, job.ideal_s());
  forecast.host_copy_limited =
      job.transport.memory != Memory::cuda &&
      copies_set_pace(job, forecast.footprint->busiest_in_host, forecast.in_host_rate, wire_s);
  forecast.copy_launch_limited = launches_set_pace(forecast.copy_launches_s, wire_s);
  if (forecast.expected && cluster.link_rate)
    forecast.nic_load = nic_s / forecast.expected->alone_s;
}

}  // namespace

std::optional<Rate> Conditions::in_host_rate(int row, const Cluster& cluster) const {
  if (!in_host_rates.empty() && in_host_rates[row]) return in_host_rates[row];
  return cluster.fabric ? cluster.fabric->in_host_rate : std::nullopt;
}

Forecast forecast(const Plan& plan, const Cluster& cluster, const Conditions& conditions) {
  Forecaster forecaster(plan, cluster, conditions);
  Forecast result;
  for (int arm = 0; arm < std::ssize(plan.arms); ++arm) {
    std::vector<JobForecast>& jobs = result.arms.emplace_back(forecaster.of_arm(arm)).jobs;
    for (std::size_t job = 0; job < jobs.size(); ++job)
      find_limits(plan.arms[arm].jobs[job], jobs[job], cluster);
  }
  for (const Phase& phase : plan.phases)
    result.run_s += length_of(phase, plan.arms[phase.arm], result.arms[phase.arm]);
  result.findings = findings_of(result, plan, cluster, forecaster.locations());
  return result;
}

double period_of(const Phase& phase, const Job& job, const JobForecast& forecast) {
  if (const auto& expected = forecast.expected)
    return phase.alone ? expected->alone_s : expected->together_s.value_or(expected->alone_s);
  return seconds(job.compute) + std::max(forecast.roofline_s, job.ideal_s()) +
         forecast.round_s *
             (job.pattern->rounds != nullptr ? job.pattern->rounds(job.workload) : 1);
}

double length_of(const Phase& phase, const Arm& arm, const ArmForecast& forecast) {
  double longest = 0;
  double longest_measured = 0;
  for (int job = 0; job < std::ssize(arm.jobs); ++job) {
    if (!phase.runs(job)) continue;
    const double period = period_of(phase, arm.jobs[job], forecast.jobs[job]);
    longest = std::max(longest, period);
    if (!arm.jobs[job].background) longest_measured = std::max(longest_measured, period);
  }
  const double window =
      std::max(seconds(arm.timing.duration),
               static_cast<double>(arm.timing.min_iterations - 1) * longest_measured);
  return longest + std::max(seconds(arm.timing.warmup), longest) + window + longest;
}

Duration timeout_for(const Arm& arm, const ArmForecast& forecast) {
  constexpr double margin = 4;
  constexpr double longest_s = 1e6;
  if (arm.timing.timeout_was_given) return arm.timing.timeout;
  double expected_s = 0;
  for (std::size_t i = 0; i < arm.jobs.size(); ++i) {
    const JobForecast& job = forecast.jobs[i];
    const double modelled_s = job.expected ? job.expected->wire_s + job.expected->latency_s : 0;
    expected_s =
        std::max(expected_s, arm.jobs[i].ideal_s() + std::max(job.critical_path_s, modelled_s));
  }
  return std::max(arm.timing.timeout,
                  scaled(std::chrono::seconds(1), std::min(margin * expected_s, longest_s)));
}

std::string direction_name(const Fabric& fabric, LinkDirection direction) {
  const int link = direction.link();
  return fmt::format("{} {}",
                     fabric.forwarding == Forwarding::adaptive ? fabric.link_group_name(link)
                                                               : fabric.link_name(link),
                     direction.up_or_down());
}

}  // namespace crosstalk
