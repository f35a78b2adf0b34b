#include "bench/run/job_phase.hpp"

#include <bit>

#include "bench/engine/mpi_max_reduce.hpp"
#include "bench/engine/schedule_transfer.hpp"
#include "bench/run/row_summary.hpp"
#include "bench/transports/job_connections.hpp"
#include "core/error.hpp"
#include "patterns/library.hpp"
#include "plan/library_start.hpp"
#include "record/resolution.hpp"

namespace crosstalk {
namespace {

const Arm& arm_of(const Plan& plan, int phase) { return plan.arms[plan.phases[phase].arm]; }

bool polls(const RankContext& context, const Timing& timing) {
  return timing.waiting == Waiting::automatic ? context.devices.may_spin()
                                              : timing.waiting == Waiting::poll;
}

/// With room for the warm-up too, unless its iterations are very short.
std::unique_ptr<MessageLog> log_for_marks(const Schedule& schedule) {
  const auto marks =
      std::ranges::count_if(schedule.steps, [](const Step& step) { return step.mark >= 0; });
  return marks > 0 ? std::make_unique<MessageLog>(4 * marks + (1 << 16)) : nullptr;
}

}  // namespace

JobPhase::JobPhase(const RankContext& context, const Plan& plan, int phase,
                   const JobMembership& membership, const EntropyIndices* entropy_indices,
                   std::shared_ptr<JobConnections> kept)
    : JobPhase(context, plan, phase, membership, entropy_indices, std::move(kept),
               arm_of(plan, phase), arm_of(plan, phase).jobs[membership.job],
               plan.trial_seed(plan.phases[phase].trial)) {}

JobPhase::JobPhase(const RankContext& context, const Plan& plan, int phase,
                   const JobMembership& membership, const EntropyIndices* entropy_indices,
                   std::shared_ptr<JobConnections> kept, const Arm& arm, const Job& job, Seed trial)
    : world_rank_(context.world.rank()),
      schedule_(job.schedule(membership.position)),
      open_(kept ? std::move(kept)
                 : std::make_shared<JobConnections>(JobConnections{
                       {context, *membership.members, job, *membership.arena,
                        channels_of(schedule_), plan.flow_entropy(plan.phases[phase].trial),
                        arm.timing.timeout, entropy_indices}})),
      messages_(arm.timing.message_times ? std::make_unique<MessageLog>() : nullptr),
      marks_(plan.phases[phase].trial == 0 ? log_for_marks(schedule_) : nullptr),
      transfer_(make_transfer(membership.transport, arm.timing)),
      work_{job,
            arm.timing,
            *transfer_,
            trial.with("jitter").with(job.name).with(membership.position),
            polls(context, arm.timing),
            !plan.phases[phase].alone && arm.jobs.size() > 1},
      payload_(Seed(plan.seed).with("payload").with(phase), job.workload.ranks,
               job.pattern->is_opaque() ? library_word : 1, job.pattern->sums_floats),
      log_(arm.timing.max_samples),
      offset_seed_(trial.with("offset").with(job.name)),
      flows_(connections_ ? connections_->flows() : transfer_->known_flows()),
      window_row_{.phase = phase, .job = plan.job_row(plan.phases[phase].arm, membership.job)} {
  log_.prepare(likely_samples(job, arm.timing, schedule_));
}

std::unique_ptr<Transfer> JobPhase::make_transfer(Transport* transport, const Timing& timing) {
  setup_.library_start.limit = library_start_limit(timing);
  if (job().pattern->is_opaque()) return transport->open_collective(setup_);
  if (!connections_) {
    // A relay costs each rank about log2(ranks) messages.
    const int few_peers = std::bit_width<unsigned>(job().workload.ranks) + 1;
    setup_.relays =
        job().workload.ranks - 1 > few_peers && setup_.members.max(setup_.peers()) > few_peers;
    connections_ = open_job_connections(setup_, transport);
  }
  return std::make_unique<ScheduleTransfer>(schedule_, setup_.arena, *connections_, messages_.get(),
                                            marks_.get());
}

void JobPhase::wait_for_members() {
  setup_.members.barrier([&] { transfer_->advance(Duration::zero()); });
}

void JobPhase::rehearse() {
  setup_.arena.fill(payload_, setup_.members.rank(), schedule_.buffer_size);
  setup_.members.barrier();
  const Duration own = run_checked_transfer(work_);
  wait_for_members();
  const Duration transfer(setup_.members.max(own.count()));
  // Anywhere in the job's own period, so that periodic jobs do not meet the same way every trial.
  if (work_.has_company) start_offset_ = scaled(job().compute + transfer, offset_seed_.fraction());
  window_row_.start_offset_ns = start_offset_.count();
  if (job().skips_in_host()) begin_skipping();
}

void JobPhase::begin_skipping() {
  schedule_.steps = job().timed_schedule(setup_.members.rank()).steps;
  static_cast<ScheduleTransfer&>(*transfer_).resize_steps(schedule_);
  for (FlowRow& flow : flows_)
    if (setup_.context.shares_host_with(flow.destination)) flow.bytes = 0;
}

void JobPhase::check_payload() const {
  for (const Outcome& outcome : schedule_.outcomes)
    if (const auto wrong = setup_.arena.first_wrong_byte(payload_, outcome))
      throw RunError(
          "job {}: the payload is corrupt: byte {} of {} is wrong at {}; check the NICs, cables "
          "and memory on its path with `crosstalk accept`",
          job().name, *wrong - outcome.range.offset,
          outcome.from == Outcome::all_ranks ? "the sum over all ranks"
                                             : "the data from " + setup_.describe(outcome.from),
          setup_.describe(setup_.members.rank()));
}

Window::Role JobPhase::role() const {
  return job().background ? Window::Role::background : Window::Role::measured;
}

void JobPhase::iterate(Time start, Window& window, const std::function<void(Time)>& report) {
  MpiMaxReduce reduction(setup_.members);
  VoteAfterWindow after_window(reduction);
  VoteAtCheckpoints at_checkpoints(reduction);
  LastIteration& last = connections_ ? static_cast<LastIteration&>(after_window) : at_checkpoints;
  run_iterations(work_, start, window, last, log_, report);
  wait_for_members();
}

void JobPhase::settle(const Window& window) {
  // The job's iteration starts when its last rank starts it. So it is past an edge of the window
  // as soon as any rank's is, and the earliest iteration to be so marks the edge.
  std::array<std::int64_t, 6> agreed{
      -window.first_inside(), -window.end_inside(),     log_.oldest(),
      -log_.kept_end(),       window.gave_up() ? 1 : 0, -log_.mean_transfer().count()};
  setup_.members.max(agreed);  // and so the least of those that are negated
  const std::int64_t first_inside = -agreed[0];
  const std::int64_t end_inside = -agreed[1];
  first_kept_ = agreed[2];
  end_kept_ = std::max(first_kept_, -agreed[3]);
  first_counted_ = std::clamp(first_inside, first_kept_, end_kept_);
  end_counted_ = std::clamp(end_inside, first_counted_, end_kept_);
  window_row_.iterations = log_.completed();
  window_row_.unrecorded = std::max<std::int64_t>(end_inside - end_counted_, 0);
  window_row_.starved = agreed[4] != 0;
  window_row_.resolution_ns = resolution_for(-agreed[5]);
  const bool sums_flows = has_too_many_flows();
  if (sums_flows) flows_ = sums_of_flows(flows_);
  window_row_.summarised = sums_flows || summarises_iterations();
}

bool JobPhase::has_too_many_flows() const {
  const std::int64_t ranks = job().workload.ranks;
  if (ranks * ranks * job().transport.flows <= work_.timing.max_rows) return false;
  std::array flows{static_cast<double>(flows_.size())};
  setup_.members.sum(flows);
  return flows[0] > static_cast<double>(work_.timing.max_rows);
}

std::vector<FlowRow> JobPhase::flow_rows() const {
  std::vector<FlowRow> rows = flows_;
  for (FlowRow& row : rows) {
    row.phase = window_row_.phase;
    row.job = window_row_.job;
  }
  return rows;
}

std::vector<SendingRow> JobPhase::sending_rows() const {
  if (!connections_) return {};
  return {{window_row_.phase, window_row_.job, world_rank_, log_.sending_share()}};
}

std::vector<MessageRow> JobPhase::message_rows(const ClockMap& clock) const {
  if (!messages_) return {};
  std::map<std::pair<int, Step::Kind>, int> counts;
  std::vector<int> numbers;
  numbers.reserve(schedule_.steps.size());
  for (const Step& step : schedule_.steps) numbers.push_back(counts[{step.peer, step.kind}]++);
  std::vector<MessageRow> rows;
  for (const MessageLog::Entry& entry : messages_->entries()) {
    if (entry.iteration < first_counted_ || entry.iteration >= end_counted_) continue;
    const Step& step = schedule_.steps[entry.step];
    const bool arrived = step.kind == Step::Kind::receive;
    const int peer = job().ranks[step.peer];
    rows.push_back({window_row_.phase, window_row_.job, arrived ? peer : world_rank_,
                    arrived ? world_rank_ : peer, entry.iteration, numbers[entry.step], arrived,
                    static_cast<std::int64_t>(step.range.size), clock.to_run(entry.time)});
  }
  return rows;
}

std::vector<StepTimeRow> JobPhase::step_time_rows(const ClockMap& clock) const {
  std::vector<StepTimeRow> rows;
  if (!marks_ || first_counted_ == end_counted_) return rows;
  for (const MessageLog::Entry& entry : marks_->entries())
    if (const int mark = schedule_.steps[entry.step].mark; entry.iteration == first_counted_)
      rows.push_back({window_row_.phase, window_row_.job, mark / 2, mark == mark_of(mark / 2, true),
                      clock.to_run(entry.time)});
  return rows;
}

IterationRow JobPhase::iteration_row(std::int64_t row, const PhaseRow& phase,
                                     const ClockMap& clock) const {
  const std::int64_t iteration = first_kept_ + row;
  const std::int64_t resolution = window_row_.resolution_ns.value_or(1);
  const auto recorded = [&](Time time) {
    return rounded_beside(phase.open_ns, phase.close_ns, resolution, clock.to_run(time));
  };
  return {.phase = window_row_.phase,
          .job = window_row_.job,
          .rank = world_rank_,
          .counted = iteration >= first_counted_ && iteration < end_counted_,
          .iteration = iteration,
          .start_ns = recorded(log_.start_of(iteration)),
          .end_ns = recorded(log_.end_of(iteration)),
          .compute_ns = rounded_to(resolution, log_.compute_of(iteration).count())};
}

std::optional<Duration> time_briefly(const RankContext& context, Job job, Timing timing,
                                     const JobMembership& membership, const ClockReading& clock) {
  timing.warmup = std::chrono::milliseconds(10);
  timing.duration = std::chrono::milliseconds(50);
  timing.min_iterations = 3;
  const Plan plan{.trials = 1,
                  .arms = {{.timing = timing, .jobs = {std::move(job)}}},
                  .phases = {{.alone = 0}}};
  JobPhase phase(context, plan, 0, membership);
  phase.rehearse();
  phase.check_payload();
  const Communicator voters = membership.members->split(0, membership.members->rank());
  MpiMaxReduce reduction(voters);
  const Time start = now();
  Window window(plan.arms.front().timing, phase.role(), &phase.log(), start, clock, reduction);
  phase.iterate(start, window, [](Time) {});
  membership.members->barrier();
  phase.settle(window);

  // The median, so that a rank that loses its core for a moment does not pass for a slow host.
  std::vector<Duration> times;
  for (auto i = phase.first_counted(); i < phase.end_counted(); ++i)
    times.push_back(phase.log().end_of(i) - phase.log().start_of(i));
  if (times.empty()) return std::nullopt;
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace crosstalk
