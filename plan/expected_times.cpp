#include "plan/expected_times.hpp"

#include <fmt/core.h>

#include "placement/link_sharing.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

bool runs_over_ip(const Job& job, const Conditions& conditions) {
  return job.carriage.transport == "tcp" || !conditions.has_rdma;
}

/// The share of a link's rate that is left for payload in full packets.
double payload_share(const Job& job, const Terrain& terrain) {
  constexpr double ethernet = 38;    // header, checksum, preamble and gap
  constexpr double tcp = 52;         // IPv4, and TCP with timestamps
  constexpr double roce = 44;        // IPv4, UDP, base transport header and invariant CRC
  constexpr double infiniband = 26;  // local route and base transport headers, and both CRCs
  const Conditions& conditions = terrain.conditions;
  if (runs_over_ip(job, conditions))
    return (conditions.ip_mtu - tcp) / (conditions.ip_mtu + ethernet);
  const bool is_infiniband = terrain.fabric.nics.front().lid != 0;
  return conditions.rdma_mtu /
         (conditions.rdma_mtu + (is_infiniband ? infiniband : ethernet + roce));
}

double latency_of(const Job& job, const Arm& arm, const Conditions& conditions) {
  const Duration step = arm.step_latency.value_or(runs_over_ip(job, conditions) ? 30us : 5us);
  return seconds(step) * job.pattern->rounds(job.workload);
}

/// An iteration waits for the longest of its ranks' draws.
double compute_of(const Job& job) {
  const double ranks = job.workload.ranks;
  return seconds(job.compute) + seconds(job.jitter) * (ranks - 1) / (ranks + 1);
}

class JobModel {
 public:
  JobModel(const Job& job, const JobForecast& forecast, const Terrain& terrain)
      : job_(job),
        forecast_(forecast),
        terrain_(terrain),
        times_{.payload_share = payload_share(job, terrain)} {
    if (job.pattern->turns == nullptr)
      add_turn(forecast.links, *forecast.footprint, 1);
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
      const PlacedDemand placed{demand, locations_of(job_.ranks, terrain_.locations),
                                job_.rails.get()};
      add_turn(terrain_.mapper.map(placed), footprint_of(placed),
               static_cast<double>(turns) / static_cast<double>(modelled));
    }
  }

  void add_turn(const LinkLoads& links, const Footprint& footprint, double repeats) {
    Turn& turn = contender_.turns.emplace_back();
    for (const LinkLoad& load : links.loads) {
      const double seconds_a_byte =
          repeats /
          (rate_of(terrain_.fabric, load.direction)->bytes_per_second() * times_.payload_share);
      const double flow = static_cast<double>(load.largest_pair) / job_.carriage.flows;
      turn.uses.push_back({load.direction, load.bytes * seconds_a_byte, flow * seconds_a_byte});
      // A hashed flow takes one of the paths whole, however evenly they are used on average.
      const double least = links.paths_known ? load.bytes : std::max(load.bytes, flow);
      turn.shortest_s = std::max(turn.shortest_s, least * seconds_a_byte);
    }
    times_.wire_s += turn.shortest_s;
    if (!forecast_.in_host_rate) return;
    const double in_host_s = repeats * static_cast<double>(footprint.busiest_in_host) /
                             forecast_.in_host_rate->bytes_per_second();
    times_.in_host_s += in_host_s;
    turn.shortest_s = std::max(turn.shortest_s, in_host_s);
  }

  const Job& job_;
  const JobForecast& forecast_;
  const Terrain& terrain_;
  ExpectedTimes times_;
  Contender contender_;
};

std::string obstacle_to(const JobForecast& job, const Fabric& fabric) {
  if (!job.footprint) return job.absent_because;
  if (job.links.loads.empty() && !job.in_host_rate)
    return "it stays inside its hosts, and the fabric has no in-host=RATE";
  for (const LinkLoad& load : job.links.loads) {
    if (rate_of(fabric, load.direction)) continue;
    const int link = load.direction / 2;
    return fmt::format("the fabric gives no {} for {}",
                       fabric.links[link].rate ? "cable count" : "rate", fabric.link_name(link));
  }
  return "";
}

}  // namespace

std::optional<Rate> rate_of(const Fabric& fabric, int direction) {
  const Fabric::Link& link = fabric.links[direction / 2];
  return fabric.cables_known || fabric.is_nic(link.lower) ? link.rate : std::nullopt;
}

void expect_times(ArmForecast& forecast, const Arm& arm, const Terrain& terrain) {
  std::vector<Contender> contenders(arm.jobs.size());
  bool all_are_known = true;
  for (std::size_t i = 0; i < arm.jobs.size(); ++i) {
    const Job& job = arm.jobs[i];
    JobForecast& own = forecast.jobs[i];
    own.absent_because = obstacle_to(own, terrain.fabric);
    if (!own.absent_because.empty()) {
      all_are_known = all_are_known && own.spans.hosts == 1;
      continue;
    }
    JobModel model(job, own, terrain);
    own.expected = model.times();
    own.expected->latency_s = latency_of(job, arm, terrain.conditions);
    contenders[i] = std::move(model.contender());
    contenders[i].pause_s = compute_of(job) + own.expected->latency_s;
    own.expected->alone_s = contenders[i].pause_s + contenders[i].alone_s();
  }
  if (!all_are_known || (arm.jobs.size() == 1 && !arm.jobs.front().background)) return;
  const std::vector<double> together = times_together(contenders);
  for (std::size_t i = 0; i < arm.jobs.size(); ++i)
    if (auto& expected = forecast.jobs[i].expected)
      expected->together_s = contenders[i].pause_s + together[i];
}

}  // namespace crosstalk
