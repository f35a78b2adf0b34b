#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/finding.hpp"
#include "patterns/pattern.hpp"
#include "plan/transport_options.hpp"

namespace crosstalk {

class RailMap;

enum class InHost {
  copy,
  skip,       ///< in timed iterations, a message inside a host is only a signal
  automatic,  ///< it copies, unless it is made to skip once the rate inside hosts is known
};

struct Job {
  std::string name;
  const Pattern* pattern = nullptr;
  Workload workload;
  std::vector<int> ranks;  ///< world ranks, in the pattern's order
  Duration compute{0};
  Duration jitter{0};  ///< each rank's compute time is uniform within this of `compute`
  bool background = false;
  bool reduce = false;
  TransportOptions transport;
  std::string size_origin;               ///< where to point when the buffers do not fit
  std::optional<std::string> placement;  ///< absent where the scenario names the ranks
  std::shared_ptr<const RailMap> rails;  ///< set where traffic changes rails only inside a host
  std::int64_t gpus = 0;
  int level = 0;  ///< of its class among the fabric's; the highest goes first
  InHost in_host = InHost::copy;
  std::vector<int> hosts;  ///< of each position, where it skips

  void skip_in_host(const std::vector<int>& host_of_rank);
  [[nodiscard]] bool skips_in_host() const { return in_host == InHost::skip; }
  [[nodiscard]] bool has_graph() const { return workload.graph != nullptr; }
  /// A rank's compute in an iteration, before its transfer and inside it.
  [[nodiscard]] Duration all_compute() const {
    return compute + (has_graph() ? workload.graph->compute() : Duration::zero());
  }
  /// The length of its transfer if communication took no time.
  [[nodiscard]] double ideal_s() const {
    return has_graph() ? seconds(workload.graph->ideal_length()) : 0;
  }
  /// The work of the rank at `position` in the iteration whose result is checked. It skips nothing.
  [[nodiscard]] Schedule schedule(int position) const;
  /// The same steps, as they are timed.
  [[nodiscard]] Schedule timed_schedule(int position) const;
  /// Equal for two jobs that do the same work, wherever and however they run.
  [[nodiscard]] std::string work() const;
};

enum class Waiting { automatic, poll, sleep };
std::string_view name_of(Waiting waiting);

/// The rules of a phase's window.
struct Timing {
  Duration duration = std::chrono::seconds(2);
  Duration warmup = std::chrono::milliseconds(200);
  Duration timeout = std::chrono::seconds(30);
  Duration counter_interval = std::chrono::milliseconds(100);
  std::int64_t min_iterations = 5;
  std::int64_t max_samples = std::int64_t{1} << 23;  ///< iterations that a rank can record a phase
  std::int64_t max_rows = std::int64_t{1}
                          << 24;  ///< of a job in a phase, beyond which it is summarised
  Waiting waiting = Waiting::automatic;
  bool timeout_was_given = false;
  bool message_times = false;
};

struct Arm {
  std::string name;
  Timing timing;
  std::vector<Job> jobs;
  std::optional<Duration> step_latency;  ///< for expected times, in place of the transport's usual
  bool traces = true;                    ///< whether probes may be sent to learn paths
  std::optional<Rate> link_rate;         ///< the scenario's, or else the cluster's

  [[nodiscard]] bool has_steering() const;
};

struct Phase {
  int arm = 0;
  int trial = 0;
  std::optional<int> alone;  ///< the only job that runs; all do when there is none

  [[nodiscard]] bool runs(int job) const { return !alone || *alone == job; }
};

struct Plan {
  int trials = 5;
  std::int64_t seed = 1;
  std::vector<Arm> arms;
  std::vector<Phase> phases;   ///< in the order that they run
  std::vector<Finding> notes;  ///< what the planner chose, and why

  template <class Test>
  [[nodiscard]] bool any_job(Test test) const {
    return std::ranges::any_of(arms,
                               [&](const Arm& arm) { return std::ranges::any_of(arm.jobs, test); });
  }
  /// Whether any job's transport has `trait`, which is a member of `TransportTraits`.
  template <class Trait>
  [[nodiscard]] bool any_transport(Trait trait) const {
    return any_job([&](const Job& job) { return std::invoke(trait, job.transport.traits); });
  }

  /// A job's place among those of all arms, each of which has the same number.
  [[nodiscard]] int job_row(int arm, int job) const {
    return arm * static_cast<int>(arms.front().jobs.size()) + job;
  }
  /// The same in every arm and phase, which is what pairs them.
  [[nodiscard]] Seed trial_seed(int trial) const { return Seed(seed).with("trial").with(trial); }
  [[nodiscard]] Seed flow_entropy(int trial) const { return trial_seed(trial).with("flows"); }
};

/// `compare` pairs the jobs for which this is the same.
std::string describe_work(std::string_view pattern, std::int64_t ranks, Bytes size,
                          Duration compute, Duration jitter, bool reduces);

}  // namespace crosstalk
