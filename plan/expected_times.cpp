#include "plan/expected_times.hpp"

#include <fmt/format.h>

#include "model/link_sharing.hpp"
#include "plan/flow_draws.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

bool runs_over_ip(const Job& job, const Conditions& conditions) {
  return job.transport.traits.is_tcp() || !conditions.has_rdma;
}

/// An iteration waits for the longest of its ranks' compute times.
double compute_of(const Job& job) {
  const double ranks = job.workload.ranks;
  return seconds(job.compute) + seconds(job.jitter) * (ranks - 1) / (ranks + 1);
}

LinkLoads drawn_loads(const Job& job, const ModelInputs& model_inputs, const FlowDraws& draws) {
  const Demand demand = job.pattern->demand(job.workload);
  return draws.map(job, {demand, locations_of(job.ranks, model_inputs.locations), job.rails.get()});
}

class JobModel {
 public:
  /// Without `draws`, flows are spread evenly over equal paths.
  JobModel(const Job& job, const JobForecast& forecast, const ModelInputs& model_inputs,
           const FlowDraws* draws)
      : job_(job),
        forecast_(forecast),
        model_inputs_(model_inputs),
        draws_(draws),
        times_{.payload_share = payload_share(job, model_inputs.fabric, model_inputs.conditions)} {
    if (job.pattern->turns == nullptr)
      add_turn(draws != nullptr ? drawn_loads(job, model_inputs, *draws) : forecast.links,
               *forecast.footprint, 1);
    else
      add_turns();
    std::erase_if(contender_.turns, [](const Turn& turn) { return turn.shortest_s == 0; });
  }

  ExpectedTimes& times() { return times_; }
  Contender& contender() { return contender_; }

 private:
  /// Evenly spaced turns stand for all of a large job's.
  void add_turns() {
    constexpr int most_modelled = 32;
    const std::int64_t turns = job_.pattern->turns(job_.workload);
    const std::int64_t modelled = std::min<std::int64_t>(turns, most_modelled);
    for (int i = 0; i < modelled; ++i) {
      const Demand demand =
          job_.pattern->turn_demand(job_.workload, static_cast<int>(i * turns / modelled));
      const PlacedDemand placed{demand, locations_of(job_.ranks, model_inputs_.locations),
                                job_.rails.get()};
      add_turn(draws_ != nullptr ? draws_->map(job_, placed) : model_inputs_.mapper.map(placed),
               footprint_of(placed), static_cast<double>(turns) / static_cast<double>(modelled));
    }
  }

  void add_turn(const LinkLoads& links, const Footprint& footprint, double repeats) {
    Turn& turn = contender_.turns.emplace_back();
    for (const LinkLoad& load : links.loads) {
      const double seconds_a_byte =
          repeats / (model_inputs_.fabric.known_rate(load.direction.link())->bytes_per_second() *
                     times_.payload_share);
      const double flow = static_cast<double>(load.largest_pair) / job_.transport.flows;
      turn.uses.push_back({load.direction, load.bytes * seconds_a_byte, flow * seconds_a_byte});
      // A hashed flow takes one of the paths whole, however evenly they are used on average.
      const double least = links.paths_known ? load.bytes : std::max(load.bytes, flow);
      turn.shortest_s = std::max(turn.shortest_s, least * seconds_a_byte);
    }
    times_.wire_s += turn.shortest_s;
    if (!forecast_.in_host_rate || job_.skips_in_host()) return;
    const double in_host_s = repeats * static_cast<double>(footprint.busiest_in_host) /
                             forecast_.in_host_rate->bytes_per_second();
    times_.in_host_s += in_host_s;
    turn.shortest_s = std::max(turn.shortest_s, in_host_s);
  }

  const Job& job_;
  const JobForecast& forecast_;
  const ModelInputs& model_inputs_;
  const FlowDraws* draws_;
  ExpectedTimes times_;
  Contender contender_;
};

std::string obstacle_to(const JobForecast& job, const Fabric& fabric) {
  if (!job.footprint) return job.absent_because;
  if (job.links.loads.empty() && !job.in_host_rate)
    return "it sends only inside its hosts, and the fabric has no in-host=RATE";
  for (const LinkLoad& load : job.links.loads) {
    const int link = load.direction.link();
    if (fabric.known_rate(link)) continue;
    return fmt::format("the fabric gives no {} for {}",
                       fabric.links[link].rate ? "cable count" : "rate", fabric.link_name(link));
  }
  return "";
}

/// Adds `weight` of the times in one ECMP hashing of the flows to each job's.
void add_times(ArmForecast& forecast, const Arm& arm, const ModelInputs& model_inputs,
               const FlowDraws* draws, double weight, const Sampling& sampling) {
  std::vector<Contender> contenders(arm.jobs.size());
  bool all_are_known = true;
  for (std::size_t i = 0; i < arm.jobs.size(); ++i) {
    const Job& job = arm.jobs[i];
    auto& expected = forecast.jobs[i].expected;
    all_are_known = all_are_known && (expected || forecast.jobs[i].spans.hosts == 1);
    if (!expected) continue;
    JobModel model(job, forecast.jobs[i], model_inputs, draws);
    expected->payload_share = model.times().payload_share;
    expected->in_host_s = model.times().in_host_s;
    expected->wire_s += weight * model.times().wire_s;
    expected->latency_s = seconds(step_latency(job, arm, model_inputs.conditions)) *
                          job.pattern->rounds(job.workload);
    contenders[i] = std::move(model.contender());
    contenders[i].level = job.level;
    contenders[i].pause_s = compute_of(job) + expected->latency_s;
    expected->alone_s += weight * (contenders[i].pause_s + contenders[i].alone_s());
  }
  if (!all_are_known || (arm.jobs.size() == 1 && !arm.jobs.front().background)) return;
  const std::vector<double> together = times_together(contenders, sampling);
  for (std::size_t i = 0; i < arm.jobs.size(); ++i)
    if (auto& expected = forecast.jobs[i].expected)
      expected->together_s =
          expected->together_s.value_or(0) + weight * (contenders[i].pause_s + together[i]);
}

/// False where there is no path to choose, or there are too many flows to follow one by one.
bool add_drawn_times(ArmForecast& forecast, const Arm& arm, const ModelInputs& model_inputs) {
  constexpr std::int64_t most_flows = 4096;
  constexpr std::int64_t flows_in_all_draws = 1 << 15;
  if (std::ranges::all_of(forecast.jobs,
                          [](const JobForecast& job) { return job.links.paths_known; }))
    return false;
  auto flows = flows_of(arm, model_inputs.cluster, model_inputs.locations, most_flows);
  if (!flows || flows->empty()) return false;
  const bool all_steer =
      std::ranges::all_of(arm.jobs, [](const Job& job) { return is_steered(job.transport.paths); });
  const auto count = static_cast<int>(std::min<std::int64_t>(
      flows_in_all_draws / std::ssize(*flows), arm.has_steering() ? 32 : 1024));
  forecast.path_draws = all_steer ? 1 : count;
  FlowDraws draws(arm, model_inputs.cluster, std::move(*flows));
  for (int draw = 0; draw < forecast.path_draws; ++draw) {
    draws.draw(Seed().with(draw));
    add_times(forecast, arm, model_inputs, &draws, 1.0 / forecast.path_draws,
              {.starts = std::max(Sampling().starts / forecast.path_draws, 1),
               .seed = Seed().with(draw)});
  }
  for (std::size_t i = 0; i < arm.jobs.size() && all_steer; ++i)
    forecast.jobs[i].links = drawn_loads(arm.jobs[i], model_inputs, draws);
  return true;
}

std::optional<GpuUse> expect_gpu_use(const ArmForecast& forecast, const Arm& arm) {
  std::vector<GpuTimes> jobs;
  for (std::size_t i = 0; i < arm.jobs.size(); ++i) {
    const auto& expected = forecast.jobs[i].expected;
    if (arm.jobs[i].background) continue;
    if (!expected || !expected->together_s) return std::nullopt;
    jobs.push_back({static_cast<double>(arm.jobs[i].gpus), seconds(arm.jobs[i].compute),
                    expected->alone_s, *expected->together_s});
  }
  return jobs.empty() ? std::nullopt : std::optional(gpu_use_of(jobs));
}

}  // namespace

double payload_share(const Job& job, const Fabric& fabric, const Conditions& conditions) {
  constexpr double ethernet = 38;    // header, checksum, preamble and gap
  constexpr double tcp = 52;         // IPv4, and TCP with timestamps
  constexpr double roce = 44;        // IPv4, UDP, base transport header and invariant CRC
  constexpr double infiniband = 26;  // local route and base transport headers, and both CRCs
  if (runs_over_ip(job, conditions))
    return (conditions.ip_mtu - tcp) / (conditions.ip_mtu + ethernet);
  const bool is_infiniband = fabric.nics.front().lid != 0;
  return conditions.rdma_mtu /
         (conditions.rdma_mtu + (is_infiniband ? infiniband : ethernet + roce));
}

Duration step_latency(const Job& job, const Arm& arm, const Conditions& conditions) {
  return arm.step_latency.value_or(runs_over_ip(job, conditions) ? 30us : 5us);
}

void expect_times(ArmForecast& forecast, const Arm& arm, const ModelInputs& model_inputs) {
  for (JobForecast& job : forecast.jobs) {
    job.absent_because = obstacle_to(job, model_inputs.fabric);
    if (job.absent_because.empty()) job.expected = ExpectedTimes{};
  }
  if (!add_drawn_times(forecast, arm, model_inputs))
    add_times(forecast, arm, model_inputs, nullptr, 1, {});
  forecast.gpu_use = expect_gpu_use(forecast, arm);
}

}  // namespace crosstalk
