#include "plan/expected_times.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/averages.hpp"
#include "plan/flow_draws.hpp"
#include "plan/job_model.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

bool runs_over_ip(const Job& job, const Conditions& conditions) {
  return job.transport.traits.is_tcp() || !conditions.has_rdma;
}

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

/// A time in each draw of the paths.
class DrawnTimes {
 public:
  void add(double time) { times_.push_back(time); }
  [[nodiscard]] bool empty() const { return times_.empty(); }
  [[nodiscard]] double mean() const { return mean_of(times_); }

  /// Whether its mean has a standard error under 1%.
  [[nodiscard]] bool is_settled() const {
    double squares = 0;
    for (const double time : times_) squares += std::pow(time - mean(), 2);
    return squares == 0 || std::sqrt(squares) <= 0.01 * mean() * static_cast<double>(times_.size());
  }
  [[nodiscard]] std::optional<Spread> spread() const {
    if (times_.size() < 2) return std::nullopt;
    std::vector<double> sorted = times_;
    std::ranges::sort(sorted);
    return Spread{sorted[sorted.size() / 10], sorted.rbegin()[std::ssize(sorted) / 10]};
  }

 private:
  std::vector<double> times_;
};

class ArmModel {
 public:
  ArmModel(ArmForecast& forecast, const Arm& arm, const ModelInputs& inputs)
      : forecast_(forecast), arm_(arm), inputs_(inputs), jobs_(arm.jobs.size()) {
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      const JobForecast& job = forecast.jobs[i];
      if (job.absent_because.empty()) jobs_[i].model.emplace(arm.jobs[i], job, inputs);
      meets_ = meets_ && (jobs_[i].model || job.spans.hosts == 1);
    }
  }

  void expect() {
    const bool has_choice = std::ranges::any_of(
        jobs_, [](const Modelled& job) { return job.model && job.model->flows() > 0; });
    if (!has_choice || inputs_.conditions.routes_ideally || !(draw_steered() || draw_hashed()))
      add_draw([](const Job&) { return JobModel::Routing(); }, {});
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      const Modelled& job = jobs_[i];
      if (!job.model) continue;
      ExpectedTimes& times = forecast_.jobs[i].expected.emplace(ExpectedTimes{
          .alone_s = job.alone.mean(),
          .wire_s = job.wire.mean(),
          .in_host_s = job.in_host_s,
          .latency_s = job.model->latency_s(),
          .payload_share = payload_share(arm_.jobs[i], inputs_.fabric, inputs_.conditions),
          .alone_spread = job.alone.spread(),
          .together_spread = job.together.spread()});
      if (!job.together.empty()) times.together_s = job.together.mean();
      if (!job.serial.empty()) times.serial_forwarding_s = job.serial.mean();
    }
  }

 private:
  struct Modelled {
    std::optional<JobModel> model;
    DrawnTimes alone;
    DrawnTimes together;
    DrawnTimes serial;
    DrawnTimes wire;
    double in_host_s = 0;
  };

  /// Small arms are cheap to draw often.
  static std::int64_t draws_of_few(std::int64_t flows, std::int64_t most) {
    constexpr std::int64_t flows_in_all_draws = 1 << 15;
    return std::min(flows_in_all_draws / flows, most);
  }

  static Sampling sampling_of(int draw, std::int64_t draws) {
    return {.starts = static_cast<int>(std::max<std::int64_t>(Sampling().starts / draws, 1)),
            .seed = Seed().with(draw)};
  }

  /// False where none steers, or there are too many flows to steer one by one.
  bool draw_steered() {
    constexpr std::int64_t most_flows = 4096;
    if (!arm_.has_steering()) return false;
    auto flows = flows_of(arm_, inputs_.cluster, inputs_.locations, most_flows);
    if (!flows || flows->empty()) return false;
    const bool all_steer = std::ranges::all_of(
        arm_.jobs, [](const Job& job) { return is_steered(job.transport.paths); });
    const auto count = static_cast<int>(all_steer ? 1 : draws_of_few(std::ssize(*flows), 32));
    FlowDraws draws(arm_, inputs_.cluster, std::move(*flows));
    const auto routing_of = [&](const Job& job) -> JobModel::Routing {
      return [&](const PlacedDemand& traffic, const LinkLoads&, int) {
        return draws.map(job, traffic);
      };
    };
    for (int draw = 0; draw < count; ++draw) {
      draws.draw(Seed().with(draw));
      add_draw(routing_of, sampling_of(draw, count));
    }
    forecast_.path_draws = count;
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      const Job& job = arm_.jobs[i];
      forecast_.jobs[i].path_model = PathModel::by_flow;
      if (!all_steer || job.pattern->is_opaque()) continue;
      const Demand demand = job.pattern->demand(job.workload);
      forecast_.jobs[i].links =
          draws.map(job, {demand, locations_of(job.ranks, inputs_.locations), job.rails.get()});
    }
    return true;
  }

  struct DrawSize {
    std::int64_t hashed_flows;
    std::int64_t links;
    std::int64_t ops;
  };
  [[nodiscard]] DrawSize size_of_draw() const {
    std::int64_t flows = 0;
    std::int64_t links = 0;
    std::int64_t ops = 1;
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      if (!jobs_[i].model) continue;
      if (!is_steered(arm_.jobs[i].transport.paths)) flows += jobs_[i].model->flows();
      links += jobs_[i].model->links();
      if (arm_.jobs[i].has_graph()) ops += std::ssize(arm_.jobs[i].workload.graph->ops);
    }
    return {flows, links, ops};
  }

  /// False where none is hashed. Any that steer are spread evenly.
  bool draw_hashed() {
    constexpr std::int64_t most_followed = 1 << 17;
    const auto [flows, links, ops] = size_of_draw();
    if (flows == 0) return false;
    const bool follows_flows = flows <= most_followed;
    // The draws of a large arm take about a second in all, and stop sooner if they agree.
    const std::int64_t affordable = std::clamp<std::int64_t>(
        (1 << 20) / ((follows_flows ? flows : 0) + links / 2 + 8 * ops), 4, 128);
    const std::int64_t least =
        std::min(draws_of_few(flows + ops / 8, 1024), ops > 1 ? 64 : INT64_MAX);
    HashDraws hashes(inputs_.cluster);
    Seed seed;
    const auto routing_of = [&](const Job& job) -> JobModel::Routing {
      if (is_steered(job.transport.paths)) return {};
      return [&](const PlacedDemand& traffic, const LinkLoads& even, int part) {
        return follows_flows ? hashes.by_flow(job, traffic, seed)
                             : hashes.by_link(job, even, seed.with(job.name).with(part));
      };
    };
    const auto is_settled = [](const Modelled& job) {
      return job.alone.is_settled() && job.together.is_settled();
    };
    constexpr int fewest_to_judge = 12;
    int& draw = forecast_.path_draws;
    for (; draw < least || (draw < affordable &&
                            (draw < fewest_to_judge || !std::ranges::all_of(jobs_, is_settled)));
         ++draw) {
      seed = Seed().with(draw);
      add_draw(routing_of, sampling_of(draw, std::max<std::int64_t>(least, fewest_to_judge)));
    }
    for (std::size_t i = 0; i < jobs_.size(); ++i)
      if (!is_steered(arm_.jobs[i].transport.paths))
        forecast_.jobs[i].path_model = follows_flows ? PathModel::by_flow : PathModel::by_link;
    return true;
  }

  template <class RoutingOf>
  void add_draw(RoutingOf routing_of, const Sampling& sampling) {
    std::vector<TaskGraph> graphs(jobs_.size(), as_task_graph({}));
    std::vector<double> alone_s(jobs_.size());
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      Modelled& job = jobs_[i];
      if (!job.model) continue;
      JobModel::Routed routed = job.model->route(routing_of(arm_.jobs[i]));
      job.alone.add(alone_s[i] = routed.alone_s);
      job.wire.add(routed.wire_s);
      job.in_host_s = routed.in_host_s;
      if (routed.serial_forwarding_s > 0) job.serial.add(routed.serial_forwarding_s);
      graphs[i] = std::move(routed.tasks);
    }
    if (!meets_ || std::ranges::max(alone_s) == 0) return;
    const std::vector<double> together = lengths_together(std::move(graphs), alone_s, sampling);
    for (std::size_t i = 0; i < jobs_.size(); ++i) jobs_[i].together.add(together[i]);
  }

  [[nodiscard]] std::vector<double> lengths_together(std::vector<TaskGraph> graphs,
                                                     const std::vector<double>& alone_s,
                                                     const Sampling& sampling) const {
    bool has_graph = false;
    for (std::size_t i = 0; i < jobs_.size(); ++i)
      has_graph = has_graph || (jobs_[i].model && arm_.jobs[i].has_graph());
    if (has_graph) return times_together(std::move(graphs), alone_s, sampling);
    std::vector<Contender> contenders;
    contenders.reserve(graphs.size());
    for (TaskGraph& graph : graphs) contenders.push_back(std::move(graph.streams.front()));
    std::vector<double> times = times_together(contenders, sampling);
    for (std::size_t i = 0; i < times.size(); ++i) times[i] += contenders[i].pause_s;
    return times;
  }

  ArmForecast& forecast_;
  const Arm& arm_;
  const ModelInputs& inputs_;
  std::vector<Modelled> jobs_;
  /// Whether the jobs run together, and all that they send is known.
  bool meets_ = arm_.jobs.size() > 1 || arm_.jobs.front().background;
};

std::optional<GpuUse> expect_gpu_use(const ArmForecast& forecast, const Arm& arm) {
  std::vector<GpuTimes> jobs;
  for (std::size_t i = 0; i < arm.jobs.size(); ++i) {
    const auto& expected = forecast.jobs[i].expected;
    if (arm.jobs[i].background) continue;
    if (!expected || !expected->together_s) return std::nullopt;
    jobs.push_back({static_cast<double>(arm.jobs[i].gpus), seconds(arm.jobs[i].all_compute()),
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
  for (JobForecast& job : forecast.jobs) job.absent_because = obstacle_to(job, model_inputs.fabric);
  ArmModel(forecast, arm, model_inputs).expect();
  forecast.gpu_use = expect_gpu_use(forecast, arm);
}

}  // namespace crosstalk
