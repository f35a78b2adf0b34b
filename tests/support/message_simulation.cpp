#include "support/message_simulation.hpp"

#include <deque>
#include <numeric>

#include "support/simulated_fabric.hpp"

namespace crosstalk {
namespace {

constexpr double tick_s = 30e-6;

class MessageSimulation {
 public:
  MessageSimulation(const std::vector<Job>& jobs, const Cluster& cluster)
      : cluster_(cluster), routes_(*cluster.fabric) {
    for (const Job& job : jobs)
      for (int position = 0; position < job.workload.ranks; ++position)
        ranks_[job.ranks[position]] = {&job, job.schedule(position)};
  }

  void tick(double time, LinkBehaviour links) {
    for (auto& [rank, state] : ranks_) advance(rank, state, time);
    const double each_tick = cluster_.link_rate->bytes_per_second() * links.payload_share * tick_s;
    tokens_.resize(2 * cluster_.fabric->links.size());
    for (double& tokens : tokens_) tokens = std::min(tokens, links.burst) + each_tick;
    std::vector<Path> paths;
    std::vector<Wire*> moving;
    for (auto& [ends, wire] : wires_)
      if (!wire.bytes.empty()) {
        paths.push_back(
            routes_.path(cluster_.nic_of_rank[ends.first], cluster_.nic_of_rank[ends.second]));
        moving.push_back(&wire);
      }
    const std::vector<double> shares = links.window > 0
                                           ? share_by_bytes(paths, moving, links.window)
                                           : share_max_min(paths, tokens_);
    for (std::size_t i = 0; i < moving.size(); ++i) {
      const double moved = moving[i]->move(shares[i]);
      for (const LinkDirection direction : paths[i]) tokens_[direction.index()] -= moved;
    }
  }

  [[nodiscard]] double mean_s(int rank) const {
    const std::vector<double>& ends = ranks_.at(rank).ends;
    return (ends.back() - ends.front()) / static_cast<double>(ends.size() - 1);
  }

 private:
  struct Wire {
    std::deque<double> bytes;  ///< left of each message
    int arrived = 0;           ///< and not yet received

    double move(double most) {
      double left = most;
      for (; !bytes.empty() && bytes.front() <= left; bytes.pop_front(), ++arrived)
        left -= bytes.front();
      if (bytes.empty()) return most - left;
      bytes.front() -= left;
      return most;
    }
  };
  struct Rank {
    const Job* job = nullptr;
    Schedule schedule;
    std::vector<bool> has_ended = std::vector<bool>(schedule.steps.size());
    std::vector<double> ends;
    std::optional<double> computes_until;
  };

  [[nodiscard]] std::vector<double> share_by_bytes(const std::vector<Path>& paths,
                                                   const std::vector<Wire*>& wires,
                                                   double window) const {
    std::vector<double> queued(tokens_.size());
    std::vector<double> shares;
    for (std::size_t i = 0; i < wires.size(); ++i) {
      shares.push_back(
          std::min(std::reduce(wires[i]->bytes.begin(), wires[i]->bytes.end()) + 1, window));
      for (const LinkDirection direction : paths[i]) queued[direction.index()] += shares[i];
    }
    for (std::size_t i = 0; i < wires.size(); ++i) {
      double most = std::numeric_limits<double>::max();
      for (const LinkDirection direction : paths[i])
        most =
            std::min(most, std::max(tokens_[direction.index()], 0.0) / queued[direction.index()]);
      shares[i] *= most;
    }
    return shares;
  }

  static bool is_computing(Rank& state, const Step& step, double time) {
    if (step.length == Duration::zero()) return false;
    if (!state.computes_until) state.computes_until = time + seconds(step.length);
    if (time >= state.computes_until) state.computes_until.reset();
    return state.computes_until.has_value();
  }

  /// A send ends at once, as into a socket's buffer.
  void advance(int rank, Rank& state, double time) {
    std::set<std::pair<int, Step::Kind>> blocked;
    for (std::size_t id = 0; id < state.has_ended.size(); ++id) {
      const Step& step = state.schedule.steps[id];
      if (state.has_ended[id]) continue;
      const int peer = state.job->ranks[step.peer];
      const bool receives = step.kind == Step::Kind::receive;
      if (!std::ranges::all_of(step.after,
                               [&](StepId earlier) { return state.has_ended[earlier]; }) ||
          is_computing(state, step, time) ||
          (step.is_message() && blocked.contains({peer, step.kind})) ||
          (receives && wires_[{peer, rank}].arrived == 0)) {
        blocked.emplace(peer, step.kind);
        continue;
      }
      if (receives) --wires_[{peer, rank}].arrived;
      if (step.kind == Step::Kind::send)
        wires_[{rank, peer}].bytes.push_back(static_cast<double>(step.range.size));
      state.has_ended[id] = true;
    }
    if (!blocked.empty()) return;
    state.ends.push_back(time);
    state.has_ended.assign(state.has_ended.size(), false);
  }

  const Cluster& cluster_;
  Routes routes_;
  std::map<int, Rank> ranks_;
  std::map<std::pair<int, int>, Wire> wires_;
  std::vector<double> tokens_;
};

}  // namespace

std::vector<double> simulate_messages(const std::vector<Job>& jobs, const Cluster& cluster,
                                      LinkBehaviour links, double length_s) {
  MessageSimulation simulation(jobs, cluster);
  for (int tick = 0; tick * tick_s < length_s; ++tick) simulation.tick(tick * tick_s, links);
  std::vector<double> means;
  means.reserve(jobs.size());
  for (const Job& job : jobs) means.push_back(simulation.mean_s(job.ranks.front()));
  return means;
}

}  // namespace crosstalk
