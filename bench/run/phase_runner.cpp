#include "bench/run/phase_runner.hpp"

#include "bench/bootstrap/launch.hpp"
#include "bench/bootstrap/rank_status.hpp"
#include "bench/engine/mpi_max_reduce.hpp"
#include "bench/run/bandwidth_feed.hpp"
#include "bench/run/job_phase.hpp"
#include "bench/run/phase_events.hpp"
#include "bench/run/row_summary.hpp"

namespace crosstalk {
namespace {

std::optional<double> busy_share(std::optional<CpuTicks> before, std::optional<CpuTicks> after) {
  if (!before || !after || after->total == before->total) return std::nullopt;
  return static_cast<double>(after->busy - before->busy) /
         static_cast<double>(after->total - before->total);
}

class PhaseRunner {
 public:
  PhaseRunner(const RunContext& run, int index, std::shared_ptr<JobConnections>& kept)
      : run_(run),
        kept_(kept),
        world_(run.context.world),
        index_(index),
        phase_(run.plan.phases[index]),
        arm_(run.plan.arms[phase_.arm]),
        membership_(run.resources.by_arm[phase_.arm]),
        row_{
            .arm = phase_.arm, .trial = phase_.trial, .kind = phase_.alone ? "alone" : "together"} {
    if (phase_.alone) row_.job = run.plan.job_row(phase_.arm, *phase_.alone);
  }

  void run() {
    const Timing& timing = arm_.timing;
    // A rank that can gives up sooner, and knows more.
    rank_status.set_timeouts(timing.timeout, is_crowded()
                                                 ? 4 * timing.timeout + timing.duration
                                                 : timing.timeout + std::chrono::seconds(2));
    rank_status.enter("finding paths");
    routing_ = &run_.steering.routing_of(phase_);
    if (routing_->check) row_.steering = name_of(*routing_->check);
    row_.steering_note = routing_->note;
    if (!routing_->paths.empty()) row_.routed_flows = static_cast<int>(routing_->paths.size());
    row_.colliding_flows = routing_->colliding_flows;
    row_.untraced_flows = routing_->untraced_flows;
    connect_and_check();
    const ClockReading before = run_.clock.read();
    measure(before);
    const ClockReading after = run_.clock.read();
    row_.clock_error_ns = world_.max(std::max(before.error, after.error).count());
    rank_status.enter("saving a phase");
    save(ClockMap(before, after));
    if (job_) kept_ = job_->connections_to_keep();
    if (!next_has_same_paths()) kept_.reset();
  }

 private:
  [[nodiscard]] bool is_crowded() const { return !phase_.alone && arm_.jobs.size() > 1; }
  [[nodiscard]] bool has_work() const { return membership_ && phase_.runs(membership_->job); }

  /// Another arm's flows and probes would want the same ports.
  [[nodiscard]] bool next_has_same_paths() const {
    const std::vector<Phase>& phases = run_.plan.phases;
    return index_ + 1 < std::ssize(phases) && phases[index_ + 1].arm == phase_.arm &&
           phases[index_ + 1].trial == phase_.trial;
  }

  /// Were every iteration that it needs to take the whole timeout.
  [[nodiscard]] Duration longest_window() const {
    const Timing& timing = arm_.timing;
    const Duration compute = std::ranges::max_element(arm_.jobs, {}, &Job::compute)->compute;
    const double iterations = static_cast<double>(timing.min_iterations) + 8;
    constexpr double longest_s = 1e9;
    return scaled(std::chrono::seconds(1),
                  std::min(seconds(timing.warmup + timing.duration) +
                               iterations * seconds(2 * compute + timing.timeout) + 60,
                           longest_s));
  }

  void connect_and_check() {
    rank_status.enter("connecting", 4 * arm_.timing.timeout + std::chrono::minutes(5), has_work());
    if (has_work()) {
      job_ = std::make_unique<JobPhase>(run_.context, run_.plan, index_, *membership_,
                                        &routing_->entropy_indices, kept_);
      job_->rehearse();
    }
    all_or_none(world_, [&] {
      if (job_) job_->check_payload();
    });
  }

  [[nodiscard]] bool leads_job() const { return job_ && membership_->position == 0; }

  /// Only the differences between the jobs' offsets matter, so the first job starts at once.
  [[nodiscard]] Time agree_on_start(const ClockReading& clock) const {
    const Duration offset = job_ ? job_->start_offset() : Duration::max();
    std::array agreed{clock.to_run(now()), -offset.count()};
    world_.max(agreed);
    return clock.to_local(agreed[0]) + (job_ ? offset + Duration(agreed[1]) : Duration::zero());
  }

  void measure(const ClockReading& clock) {
    rank_status.enter(job_ ? "running job " + job_->job().name : "idle", longest_window(),
                      has_work());
    BandwidthFeed feed(world_, run_.progress,
                       phase_.alone ? 1 : static_cast<int>(arm_.jobs.size()));
    if (leads_job()) feed.speak_for(membership_->job, job_->job().workload.size, job_->log());
    // Rank 0 may wait long for the switches, and other hosts' counts should not start without it.
    counters_.start_switches();
    world_.barrier();
    counters_.start_own(arm_.timing.counter_interval);
    const auto ticks_before = world_.is_first() ? read_cpu_ticks() : std::nullopt;

    const Time start = agree_on_start(clock);
    MpiMaxReduce reduction(world_);
    Window window(arm_.timing, job_ ? job_->role() : Window::Role::idle,
                  job_ ? &job_->log() : nullptr, start, clock, reduction);
    if (job_)
      job_->iterate(start, window, [&](Time time) { feed.tend(time); });
    else
      sit_out(window, feed);
    // No connection may close, and no counter be read for the last time, while bytes still move.
    world_.barrier();

    if (world_.is_first()) row_.cpu_busy = busy_share(ticks_before, read_cpu_ticks());
    counters_.stop();
    row_.open_ns = clock.to_run(*window.open());
    row_.close_ns = clock.to_run(*window.close());
    if (job_) job_->settle(window);
    feed.finish(job_ ? job_->first_counted() : 0, job_ ? job_->end_counted() : 0);
  }

  /// Other ranks' votes travel through this one, so it stays wakeful except in mid-window.
  static void sit_out(Window& window, BandwidthFeed& feed) {
    constexpr Duration longest_sleep = std::chrono::milliseconds(250);
    for (Time time = now(); window.update(time), !window.is_over(); time = now()) {
      feed.tend(time);
      std::this_thread::sleep_until(
          std::clamp(window.close().value_or(time), time + tending_interval, time + longest_sleep));
    }
  }

  void save(const ClockMap& clock) {
    const AnyCore compressing;
    save_rows(leads_job() ? std::vector{job_->window_row()} : std::vector<WindowRow>{});
    save_flows();
    save_events(clock);
    save_rows(job_ ? job_->sending_rows() : std::vector<SendingRow>{});
    if (arm_.timing.message_times)
      save_rows(job_ ? job_->message_rows(clock) : std::vector<MessageRow>{});
    if (phase_.trial == 0 && std::ranges::any_of(arm_.jobs, &Job::has_graph))
      save_rows(job_ ? job_->step_time_rows(clock) : std::vector<StepTimeRow>{});
    save_rows(counters_.rows(index_, clock));
    save_iterations(clock);
    all_or_none(world_, [&] {
      if (run_.writer == nullptr) return;
      run_.writer->append(std::vector{row_});
      run_.writer->commit_phase();
    });
  }

  template <class RowAt>
  void save_rows(std::int64_t count, RowAt row_at) const {
    world_.collect(count, row_at, [&](const auto& batch) { run_.writer->append(batch); });
  }

  void save_iterations(const ClockMap& clock) const {
    const auto row_at = [&](std::int64_t row) { return job_->iteration_row(row, row_, clock); };
    const std::int64_t count = job_ ? job_->iteration_rows() : 0;
    const bool summarises = job_ && job_->summarises_iterations();
    const std::vector<IterationRow> of_job =
        summarises ? iterations_of_job(*membership_->members, count, row_at)
                   : std::vector<IterationRow>{};
    save_rows(summarises ? std::ssize(of_job) : count,
              [&](std::int64_t row) { return summarises ? of_job[row] : row_at(row); });
    save_rows(totals_of_rank(summarises ? count : 0, row_at));
  }

  void save_flows() const {
    const std::vector<FlowRow> own = job_ ? job_->flow_rows() : std::vector<FlowRow>{};
    world_.collect(
        std::ssize(own), [&](std::int64_t row) { return own[row]; },
        [&](const std::vector<FlowRow>& flows) {
          std::vector<PathRow> paths;
          for (const FlowRow& flow : flows)
            if (auto path = routing_->row_of(
                    flow, arm_.jobs[flow.job - run_.plan.job_row(phase_.arm, 0)].transport))
              paths.push_back(std::move(*path));
          run_.writer->append(flows);
          run_.writer->append(paths);
        });
  }

  void save_events(const ClockMap& clock) const {
    const std::vector<EventRow> events = gather_nic_events(run_, index_, clock);
    if (run_.writer == nullptr) return;
    run_.writer->append(run_.progress->find_drops(row_.close_ns));
    run_.writer->append(events);
  }

  template <class Row>
  void save_rows(const std::vector<Row>& rows) const {
    save_rows(std::ssize(rows), [&](std::int64_t row) { return rows[row]; });
  }

  const RunContext& run_;
  std::shared_ptr<JobConnections>& kept_;
  const Communicator& world_;
  int index_;
  const Phase& phase_;
  const Arm& arm_;
  const std::optional<JobMembership>& membership_;
  PhaseRow row_;
  const TrialRouting* routing_ = nullptr;
  std::unique_ptr<JobPhase> job_;  ///< null where this rank is idle
  PhaseCounters counters_{run_.counters};
};

}  // namespace

void run_phases(const RunContext& run, int first) {
  std::shared_ptr<JobConnections> kept;
  for (int index = first; index < std::ssize(run.plan.phases); ++index) {
    if (run.progress != nullptr) run.progress->begin_phase(index);
    run.watchdog.guard([&] { PhaseRunner(run, index, kept).run(); });
    if (run.progress != nullptr) run.progress->end_phase();
  }
}

}  // namespace crosstalk
