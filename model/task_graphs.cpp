#include "model/task_graphs.hpp"

#include <algorithm>
#include <limits>
#include <queue>
#include <span>

#include "model/max_min.hpp"

namespace crosstalk {
namespace {

/// Follows the tasks of several jobs through time.
class TaskSimulation {
 public:
  /// `streams` has all the jobs' in their order.
  TaskSimulation(std::span<const TaskGraph> jobs, const std::vector<Contender>& streams)
      : streams_(streams), sharing_(streams) {
    int first_stream = 0;
    for (const TaskGraph& graph : jobs) {
      const auto first = static_cast<int>(nodes_.size());
      // A job's pause is a task that comes before all its others.
      jobs_.push_back({first, std::ssize(graph.tasks) + 1});
      const auto job = static_cast<int>(jobs_.size()) - 1;
      nodes_.push_back({.job = job, .delay_s = graph.pause_s});
      for (const Task& task : graph.tasks) {
        const auto index = static_cast<int>(nodes_.size());
        nodes_.push_back({job,
                          task.delay_s,
                          task.work_s,
                          {first_stream + task.stream, task.turn},
                          std::max<int>(static_cast<int>(task.after.size()), 1)});
        if (task.after.empty()) nodes_[first].followers.push_back(index);
        for (const int earlier : task.after) nodes_[first + 1 + earlier].followers.push_back(index);
      }
      first_stream += static_cast<int>(graph.streams.size());
    }
  }

  /// Until each job has done `iterations` that began once all had started, or until `latest_s`.
  void run(const std::vector<double>& offsets, int iterations, double latest_s) {
    time_ = 0;
    delays_ = {};
    running_.clear();
    left_.clear();
    all_started_ = std::ranges::max(offsets);
    for (Node& node : nodes_) node.waits = node.waits_at_start;
    for (std::size_t job = 0; job < jobs_.size(); ++job) {
      jobs_[job].counted_now = 0;
      begin_iteration(jobs_[job], offsets[job]);
    }
    const auto needs_more = [&](const Progress& job) { return job.counted_now < iterations; };
    while (time_ < latest_s && std::ranges::any_of(jobs_, needs_more)) advance(latest_s);
    // A starved job took at least this long.
    for (Progress& job : jobs_)
      if (job.counted_now == 0) count(job);
  }

  [[nodiscard]] double mean_s(int job) const { return jobs_[job].total_s / jobs_[job].counted; }
  [[nodiscard]] std::int64_t work_done() const { return sharing_.work_done() + work_done_; }

 private:
  struct Node {
    int job = 0;
    double delay_s = 0;
    double work_s = 0;
    Sharing::Running turn{};
    int waits_at_start = 0;
    int waits = 0;
    std::vector<int> followers;
  };
  struct Progress {
    int first = 0;
    std::int64_t tasks = 0;
    std::int64_t unfinished = 0;
    double began = 0;
    double total_s = 0;
    int counted = 0;
    int counted_now = 0;
  };
  struct Work {
    int node;
    double seconds;
  };

  void begin_iteration(Progress& job, double time) {
    job.unfinished = job.tasks;
    job.began = time;
    delays_.emplace(time + nodes_[job.first].delay_s, job.first);
  }

  void count(Progress& job) const {
    job.total_s += time_ - job.began;
    ++job.counted;
    ++job.counted_now;
  }

  void end(int index) {
    for (const int follower : nodes_[index].followers)
      if (Node& next = nodes_[follower]; --next.waits == 0) {
        next.waits = next.waits_at_start;
        delays_.emplace(time_ + next.delay_s, follower);
      }
    Progress& job = jobs_[nodes_[index].job];
    if (--job.unfinished > 0) return;
    if (job.began >= all_started_) count(job);
    begin_iteration(job, time_);
  }

  void end_delays() {
    while (!delays_.empty() && delays_.top().first <= time_) {
      const int index = delays_.top().second;
      delays_.pop();
      const Node& node = nodes_[index];
      if (node.work_s <= 0) return end(index);
      const auto place = std::ranges::lower_bound(running_, node.turn);
      left_.insert(left_.begin() + (place - running_.begin()), {index, node.work_s});
      running_.insert(place, node.turn);
    }
  }

  /// To the next moment at which something ends.
  void advance(double latest_s) {
    constexpr std::int64_t work_of_an_event = 20;
    work_done_ += work_of_an_event + std::ssize(running_);
    if (!delays_.empty() && delays_.top().first <= time_) return end_delays();
    const std::vector<double>& paces = sharing_.paces(running_);
    const auto speed_of = [&](std::size_t i) {
      return paces[i] * streams_[running_[i].job].turns[running_[i].turn].shortest_s;
    };
    const double next_delay = delays_.empty() ? latest_s : delays_.top().first;
    double step = next_delay - time_;
    for (std::size_t i = 0; i < left_.size(); ++i)
      step = std::min(step, left_[i].seconds / speed_of(i));
    time_ = step == next_delay - time_ ? next_delay : time_ + step;
    std::size_t kept = 0;
    for (std::size_t i = 0; i < left_.size(); ++i) {
      const double done = step * speed_of(i);
      if (done >= left_[i].seconds * (1 - 1e-9)) {
        end(left_[i].node);
        continue;
      }
      left_[kept] = {left_[i].node, left_[i].seconds - done};
      running_[kept++] = running_[i];
    }
    left_.resize(kept);
    running_.resize(kept);
  }

  const std::vector<Contender>& streams_;
  Sharing sharing_;
  std::vector<Node> nodes_;
  std::vector<Progress> jobs_;
  double time_ = 0;
  double all_started_ = 0;
  std::int64_t work_done_ = 0;
  std::priority_queue<std::pair<double, int>, std::vector<std::pair<double, int>>, std::greater<>>
      delays_;
  std::vector<Sharing::Running> running_;  ///< in order
  std::vector<Work> left_;                 ///< of each of those
};

}  // namespace

TaskGraph as_task_graph(Contender job) {
  TaskGraph graph{.pause_s = job.pause_s};
  for (int turn = 0; turn < std::ssize(job.turns); ++turn)
    graph.tasks.push_back({.work_s = job.turns[turn].shortest_s,
                           .turn = turn,
                           .after = turn > 0 ? std::vector{turn - 1} : std::vector<int>{}});
  graph.streams.push_back(std::move(job));
  return graph;
}

double time_alone(const TaskGraph& job) {
  TaskSimulation simulation({&job, 1}, job.streams);
  simulation.run({0}, 1, std::numeric_limits<double>::max());
  return simulation.mean_s(0);
}

std::vector<double> times_together(std::vector<TaskGraph> jobs, const std::vector<double>& alone_s,
                                   const Sampling& sampling) {
  constexpr int iterations = 2;
  constexpr double starved_periods = 30;
  constexpr std::int64_t work_of_a_start = 200'000;
  const double longest = std::ranges::max(alone_s);
  std::vector<double> stretches;
  std::vector<Contender> streams;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    // A job that is far quicker than the slowest is followed in slow motion, with the same duty.
    const double most_iterations =
        std::clamp(2e4 / static_cast<double>(jobs[job].tasks.size() + 1), 4.0, 200.0);
    const double stretch = stretches.emplace_back(
        alone_s[job] > 0 ? std::max(longest / most_iterations / alone_s[job], 1.0) : 0);
    jobs[job].pause_s = stretch > 0 ? jobs[job].pause_s * stretch : longest;
    for (Task& task : jobs[job].tasks) {
      task.delay_s *= stretch;
      task.work_s *= stretch;
    }
    for (Contender& stream : jobs[job].streams) streams.push_back(std::move(stream));
  }
  TaskSimulation simulation(jobs, streams);
  for (int start = 0;
       start < sampling.starts && simulation.work_done() <= work_of_a_start * sampling.starts;
       ++start) {
    std::vector<double> offsets(jobs.size());
    for (std::size_t job = 0; job < jobs.size() && sampling.seed; ++job)
      offsets[job] =
          alone_s[job] * stretches[job] * sampling.seed->with(start).with(job).fraction();
    simulation.run(offsets, iterations, starved_periods * longest);
  }
  std::vector<double> times(jobs.size());
  for (int job = 0; job < std::ssize(jobs); ++job)
    if (stretches[job] > 0) times[job] = simulation.mean_s(job) / stretches[job];
  return times;
}

}  // namespace crosstalk
