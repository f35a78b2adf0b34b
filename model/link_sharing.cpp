#include "model/link_sharing.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/max_min.hpp"

namespace crosstalk {
namespace {

constexpr int pausing = -1;

/// Each job's turn, or `pausing`.
using State = std::vector<int>;

/// In turns a second, by job.
std::vector<double> paces_in(const State& state, Sharing& sharing) {
  std::vector<Sharing::Running> running;
  for (int job = 0; job < std::ssize(state); ++job)
    if (state[job] != pausing) running.push_back({job, state[job]});
  std::vector<double> paces(state.size());
  for (std::size_t i = 0; const double pace : sharing.paces(running))
    paces[running[i++].job] = pace;
  return paces;
}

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
    const std::vector<double> paces = paces_in(state_, sharing_);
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
    const std::vector<double> paces = paces_in(state, sharing);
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
