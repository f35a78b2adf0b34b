#include "plan/priority.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "core/checkup.hpp"
#include "core/environment.hpp"
#include "core/text.hpp"
#include "model/link_loads.hpp"
#include "placement/footprint.hpp"
#include "plan/expected_times.hpp"

namespace crosstalk {
namespace {

struct TrafficClass {
  int traffic_class = 0;
  std::optional<int> service_level;
};

std::vector<TrafficClass> parse_classes(std::string_view text) {
  constexpr std::size_t most_classes = 16;
  std::vector<TrafficClass> classes;
  for (const auto entry : split(text, ',')) {
    const auto parts = split(entry, ':');
    if (parts.size() > 2) throw InputError("'{}' is not CLASS or CLASS:SERVICE_LEVEL", entry);
    classes.push_back({static_cast<int>(parse_integer(parts.front(), 0, 255))});
    if (parts.size() == 2) classes.back().service_level = parse_integer(parts.back(), 0, 15);
  }
  if (classes.size() < 2 || classes.size() > most_classes)
    throw InputError(R"(list 2 to {} traffic classes, the highest first, as in "138,106")",
                     most_classes);
  return classes;
}

/// In bytes at a host link's rate, so that it needs no rate where there is no fabric.
double longest_link_time(const Job& job, const ArmContext& context,
                         std::optional<LoadMapper>& mapper) {
  if (job.pattern->is_opaque())
    return static_cast<double>(job.workload.size) * job.pattern->bus_factor(job.workload.ranks);
  const Demand demand = job.pattern->demand(job.workload);
  const PlacedDemand placed{demand, locations_of(job.ranks, context.locations), job.rails.get()};
  auto longest = static_cast<double>(footprint_of(placed).busiest_direction);
  const auto host_rate = context.cluster.link_rate;
  if (!mapper || !host_rate) return longest;
  for (const LinkLoad& load : mapper->map(placed).loads)
    if (const auto rate = context.cluster.fabric->known_rate(load.direction.link()))
      longest = std::max(longest, load.bytes * host_rate->bits_per_second / rate->bits_per_second);
  return longest;
}

void check_can_rank(const Arm& arm, const ScenarioSettings& scenario) {
  if (std::ranges::all_of(arm.jobs,
                          [](const Job& job) { return job.all_compute() == Duration::zero(); }))
    throw InputError(
        R"(intensity is GPU time over link time, and no job has any compute; add some, such as compute = "100ms")");
  for (std::size_t i = 0; i < arm.jobs.size(); ++i) {
    const Job& job = arm.jobs[i];
    if (!job.transport.traits.sets_traffic_class)
      throw InputError(
          "job {} runs over {}, which cannot set a traffic class; choose another transport",
          job.name, job.transport.traits.name);
    for (const char* key : {"traffic_class", "service_level"})
      if (scenario.jobs()[i].own.find(key) != nullptr)
        throw InputError("job {} sets its own {}; remove that key or priority", job.name, key);
  }
}

void rank_by_intensity(Arm& arm, const std::vector<TrafficClass>& classes, ArmContext& context) {
  std::optional<LoadMapper> mapper;
  if (context.cluster.fabric) mapper.emplace(*context.cluster.fabric);
  std::vector<std::pair<double, Job*>> ranked;
  ranked.reserve(arm.jobs.size());
  for (Job& job : arm.jobs) {
    // A job that loads no link has nothing at stake.
    const double link_time = longest_link_time(job, context, mapper);
    ranked.emplace_back(
        link_time > 0 ? static_cast<double>(job.gpus) * seconds(job.all_compute()) / link_time : 0,
        &job);
  }
  std::ranges::stable_sort(ranked, std::greater{}, &std::pair<double, Job*>::first);
  std::vector<double> intensities(ranked.size());
  std::ranges::transform(ranked, intensities.begin(), &std::pair<double, Job*>::first);
  const std::vector<int> places =
      squeeze_into_classes(intensities, static_cast<int>(classes.size()));

  std::vector<std::string> choices;
  for (std::size_t i = 0; i < ranked.size(); ++i) {
    Job& job = *ranked[i].second;
    const TrafficClass& given = classes[places[i]];
    job.level = -places[i];
    job.transport.traffic_class = given.traffic_class;
    if (given.service_level && job.transport.traits.has_rdma_settings())
      job.transport.service_level = given.service_level;
    choices.push_back(fmt::format("{} in class {}", job.name, given.traffic_class));
  }
  context.note({.code = codes::priority_chosen,
                .summary = fmt::format("Traffic classes by GPU intensity, highest first: {}.",
                                       some_of(choices))});
}

/// Jobs that name their classes are ranked only if all of those are among the fabric's.
void rank_by_own_classes(Arm& arm, const std::vector<TrafficClass>& classes) {
  const auto place_of = [&](const Job& job) {
    return std::ranges::find(classes, job.transport.traffic_class.value_or(0) / 4,
                             [](const TrafficClass& each) { return each.traffic_class / 4; });
  };
  if (std::ranges::count(arm.jobs, classes.end(), place_of) > 0) return;
  for (Job& job : arm.jobs) job.level = static_cast<int>(classes.begin() - place_of(job));
}

}  // namespace

std::vector<int> squeeze_into_classes(std::span<const double> intensities, int classes) {
  const int jobs = static_cast<int>(intensities.size());
  // least[c][j] is for the first j jobs in at most c classes, and start[c][j] begins the last.
  std::vector least(classes + 1, std::vector(jobs + 1, std::numeric_limits<double>::infinity()));
  std::vector start(classes + 1, std::vector(jobs + 1, 0));
  for (int used = 0; used <= classes; ++used) least[used][0] = 0;
  for (int used = 1; used <= classes; ++used)
    for (int end = 1; end <= jobs; ++end) {
      double at_stake = 0;
      for (int first = end - 1; first >= 0; --first) {
        at_stake += intensities[first] * (end - 1 - first);
        const bool splits_equals =
            first > 0 && intensities[first] >= intensities[first - 1] * (1 - 1e-6);
        if (splits_equals || least[used - 1][first] + at_stake >= least[used][end]) continue;
        least[used][end] = least[used - 1][first] + at_stake;
        start[used][end] = first;
      }
    }
  std::vector<int> places(jobs);
  for (int used = classes, end = jobs; end > 0; --used) {
    end = start[used][end];
    if (end > 0) places[end] = 1;
  }
  std::partial_sum(places.begin(), places.end(), places.begin());
  return places;
}

void resolve_priority(Arm& arm, const ScenarioSettings& scenario, ArmContext& context) {
  struct Choice {
    std::string_view name;
  };
  const Settings& top = scenario.top();
  auto classes = top.get("classes", parse_classes);
  if (!classes && !context.cluster.classes.empty())
    classes = located(classes_variable, [&] { return parse_classes(context.cluster.classes); });
  const auto parse = [&](std::string_view text) {
    constexpr auto choices = std::to_array<Choice>({{"none"}, {"intensity"}});
    if (find_named(choices, "priority", text).name == "none") return false;
    if (!classes)
      throw InputError(
          "list the switches' strict-priority traffic classes, highest first, as in --set "
          "classes=138,106");
    check_can_rank(arm, scenario);
    return true;
  };
  if (top.get("priority", parse).value_or(false))
    rank_by_intensity(arm, *classes, context);
  else if (classes)
    rank_by_own_classes(arm, *classes);
}

}  // namespace crosstalk
