#include "model/link_sharing.hpp"

#include <algorithm>
#include <cmath>
#include <compare>
#include <map>
#include <set>

#include <span>
#include "core/random.hpp"

namespace crosstalk {
namespace {

constexpr int pausing = -1;

struct Claim {
  int job;
  int turn;
  double seconds;
  double flow_seconds;

  auto operator<=>(const Claim&) const = default;
};
using Claims = std::vector<Claim>;
/// Each job's turn, or `pausing`.
using State = std::vector<int>;

/// The links that several jobs use. Those with the same claims behave alike, and are kept once.
std::vector<Claims> contested_links(const std::vector<Contender>& jobs) {
  std::vector<Claims> by_direction;
  for (int job = 0; job < std::ssize(jobs) && jobs.size() > 1; ++job)
    for (int turn = 0; turn < std::ssize(jobs[job].turns); ++turn)
      for (const LinkUse& use : jobs[job].turns[turn].uses) {
        const int index = use.direction.index();
        if (index >= std::ssize(by_direction)) by_direction.resize(index + 1);
        by_direction[index].push_back({job, turn, use.seconds, use.flow_seconds});
      }
  std::erase_if(by_direction, [](const Claims& claims) {
    return claims.empty() || claims.front().job == claims.back().job;
  });
  std::sort(by_direction.begin(), by_direction.end());
  by_direction.erase(std::unique(by_direction.begin(), by_direction.end()), by_direction.end());
  return by_direction;
}

/// The two tightest limits on a job's pace, so that each link can be told what the others allow.
struct Limits {
  double lowest = 0;
  double second = 0;
  int lowest_link = -1;

  [[nodiscard]] double without(int link) const { return link == lowest_link ? second : lowest; }
  void add(int link, double pace) {
    second = std::min(second, std::max(lowest, pace));
    if (pace < lowest) *this = {pace, second, link};
  }
};

struct Active {
  int order;
  double wanted;  ///< the share of the link that one of its flows could use
  const Claim* claim;

  auto operator<=>(const Active&) const = default;
  [[nodiscard]] double flows() const { return claim->seconds / claim->flow_seconds; }
};

/// Water-filling: flows that are held back elsewhere get what they can use, and the others share
/// the rest equally.
double fair_share(std::span<const Active> sorted, double left) {
  double flows = 0;
  for (const Active& each : sorted) flows += each.flows();
  for (std::size_t i = 0; i + 1 < sorted.size() && sorted[i].wanted * flows < left; ++i) {
    left -= sorted[i].wanted * sorted[i].flows();
    flows -= sorted[i].flows();
  }
  return left / flows;
}

class Sharing {
 public:
  explicit Sharing(const std::vector<Contender>& jobs)
      : jobs_(jobs), links_(contested_links(jobs)) {}

  [[nodiscard]] std::set<int> jobs_that_meet() const {
    std::set<int> jobs;
    for (const Claims& claims : links_)
      for (const Claim& claim : claims) jobs.insert(claim.job);
    return jobs;
  }
  [[nodiscard]] std::int64_t work_done() const { return work_done_; }

  /// Each job's pace in turns a second.
  const std::vector<double>& paces(const State& state) {
    const auto known = solved_.find(state);
    return known != solved_.end() ? known->second : solved_[state] = solve(state);
  }

 private:
  std::vector<double> solve(const State& state) {
    constexpr int most_rounds = 64;
    std::vector<Limits> unshared(jobs_.size());
    for (std::size_t job = 0; job < jobs_.size(); ++job)
      if (state[job] != pausing)
        unshared[job].lowest = unshared[job].second = 1 / jobs_[job].turns[state[job]].shortest_s;
    std::vector<Limits> limits = unshared;
    for (int round = 0; round < most_rounds; ++round) {
      std::vector<Limits> next = unshared;
      for (int link = 0; link < std::ssize(links_); ++link) divide(link, state, limits, next);
      const bool is_settled = std::ranges::equal(limits, next, [](auto one, auto other) {
        return std::abs(one.lowest - other.lowest) <= 1e-9 * one.lowest &&
               std::abs(one.second - other.second) <= 1e-9 * one.second;
      });
      limits = std::move(next);
      if (is_settled) break;
    }
    std::vector<double> paces;
    paces.reserve(limits.size());
    for (const Limits& limit : limits) paces.push_back(limit.lowest);
    return paces;
  }

  /// Level by level, from the highest.
  void divide(int link, const State& state, const std::vector<Limits>& limits,
              std::vector<Limits>& next) {
    constexpr double starvation = 1e-6;
    work_done_ += std::ssize(links_[link]);
    active_.clear();
    for (const Claim& claim : links_[link])
      if (claim.turn == state[claim.job])
        active_.push_back({-jobs_[claim.job].level,
                           limits[claim.job].without(link) * claim.flow_seconds, &claim});
    if (active_.size() < 2) return;
    std::sort(active_.begin(), active_.end());
    double left = 1;
    for (auto first = active_.begin(); first != active_.end();) {
      const auto end = std::find_if(first, active_.end(),
                                    [&](const Active& each) { return each.order != first->order; });
      const double share = fair_share({first, end}, std::max(left, starvation));
      for (; first != end; ++first) {
        next[first->claim->job].add(link, share / first->claim->flow_seconds);
        left -= std::min(share, first->wanted) * first->flows();
      }
    }
  }

  const std::vector<Contender>& jobs_;
  std::vector<Claims> links_;
  std::map<State, std::vector<double>> solved_;
  std::vector<Active> active_;
  std::int64_t work_done_ = 0;
};

/// Follows jobs through their turns and pauses.
class Simulation {
 public:
  Simulation(const std::vector<Contender>& jobs, const std::set<int>& followed, Sharing& sharing)
      : jobs_(jobs),
        followed_(followed),
        sharing_(sharing),
        state_(jobs.size(), pausing),
        left_(jobs.size()),
        spent_(jobs.size()),
        achieved_(jobs.size()) {}

  void run(const Sampling& sampling) {
    constexpr int most_events = 4096;
    constexpr std::int64_t most_work = 50'000'000;
    double longest = 0;
    for (const int job : followed_) longest = std::max(longest, period_of(job));
    for (int start = 0; start < sampling.starts; ++start) {
      for (const int job : followed_)
        start_at(job, sampling.seed ? Seed(sampling.seed->bits() + start).with(job).fraction()
                                    : jobs_[job].pause_s / period_of(job) + 1e-12);
      double time_left = sampling.periods * longest;
      for (int event = 0; event < most_events && time_left > 0; ++event) {
        if (sharing_.work_done() > most_work) return;
        time_left -= advance(time_left);
      }
    }
  }

  /// Time in transfers over the time that the same work takes alone; 0 if the job never ran.
  [[nodiscard]] double stretch_of(int job) const {
    return achieved_[job] > 0 ? spent_[job] / achieved_[job] : 0;
  }

 private:
  [[nodiscard]] double period_of(int job) const {
    return jobs_[job].alone_s() + jobs_[job].pause_s;
  }

  [[nodiscard]] double length_of(int job) const {
    return state_[job] == pausing ? jobs_[job].pause_s : jobs_[job].turns[state_[job]].shortest_s;
  }

  void move_on(int job) {
    if (++state_[job] == std::ssize(jobs_[job].turns)) state_[job] = pausing;
    left_[job] += length_of(job);
  }

  void start_at(int job, double fraction) {
    state_[job] = pausing;
    for (left_[job] = jobs_[job].pause_s - fraction * period_of(job); left_[job] <= 0;)
      move_on(job);
  }

  /// Runs until some job moves on, and gives how long that took.
  double advance(double most) {
    const std::vector<double>& paces = sharing_.paces(state_);
    const auto speed_of = [&](int job) {
      return state_[job] == pausing ? 1 : paces[job] * length_of(job);
    };
    double time = most;
    for (const int job : followed_) time = std::min(time, left_[job] / speed_of(job));
    for (const int job : followed_) {
      const double done = time * speed_of(job);
      if (state_[job] != pausing) {
        spent_[job] += time;
        achieved_[job] += done;
      }
      left_[job] = done < left_[job] * (1 - 1e-9) ? left_[job] - done : 0;
      while (left_[job] == 0) move_on(job);
    }
    return time;
  }

  const std::vector<Contender>& jobs_;
  const std::set<int>& followed_;
  Sharing& sharing_;
  State state_;
  std::vector<double> left_;  ///< of the present turn or pause, in seconds alone
  std::vector<double> spent_;
  std::vector<double> achieved_;
};

std::vector<double> times_without_pauses(const std::vector<Contender>& jobs, Sharing& sharing) {
  std::size_t most_turns = 0;
  for (const Contender& job : jobs) most_turns = std::max(most_turns, job.turns.size());
  std::vector<double> times(jobs.size());
  for (std::size_t turn = 0; turn < most_turns; ++turn) {
    State state;
    for (const Contender& job : jobs)
      state.push_back(job.turns.empty() ? pausing : static_cast<int>(turn % job.turns.size()));
    const std::vector<double>& paces = sharing.paces(state);
    for (std::size_t job = 0; job < jobs.size(); ++job)
      if (turn < jobs[job].turns.size()) times[job] += 1 / paces[job];
  }
  return times;
}

}  // namespace

double Contender::alone_s() const {
  double time = 0;
  for (const Turn& turn : turns) time += turn.shortest_s;
  return time;
}

std::vector<double> times_together(const std::vector<Contender>& jobs, const Sampling& sampling) {
  constexpr std::size_t most_followed = 16;
  Sharing sharing(jobs);
  std::vector<double> times = times_without_pauses(jobs, sharing);
  const std::set<int> meeting = sharing.jobs_that_meet();
  if (meeting.empty() || meeting.size() > most_followed) return times;
  Simulation simulation(jobs, meeting, sharing);
  simulation.run(sampling);
  for (const int job : meeting)
    if (const double stretch = simulation.stretch_of(job); stretch > 0)
      times[job] = stretch * jobs[job].alone_s();
  return times;
}

}  // namespace crosstalk
