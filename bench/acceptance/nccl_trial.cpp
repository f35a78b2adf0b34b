#include "bench/acceptance/nccl_trial.hpp"

#include <algorithm>

#include "bench/acceptance/probe_job.hpp"
#include "core/text.hpp"
#include "patterns/library.hpp"

namespace crosstalk {
namespace {

struct OwnNcclOutcome {
  std::int64_t median_ns = 0;
  std::optional<NcclFailure> failure;

  void serialize(auto& archive) { archive(median_ns, failure); }
};

/// The median of several, back to back.
Duration time_collective(const std::shared_ptr<Transfer>& transfer, const Deadline& deadline) {
  constexpr std::size_t iterations = 9;
  const auto times = std::make_shared<std::vector<Duration>>();
  call_on_gpu(deadline, "NCCL's all-reduce", [transfer, times] {
    transfer->start_queueing_ahead();
    while (times->size() + 1 < iterations || transfer->stop_queueing_ahead()) {
      transfer->begin(true);
      while (!transfer->advance(std::chrono::milliseconds(1))) continue;
      times->push_back(transfer->device_timing().value().length);
    }
  });
  std::ranges::sort(*times);
  return (*times)[iterations / 2];
}

OwnNcclOutcome take_part_in_nccl(const RankContext& context, const ProbeJob& own, Duration limit) {
  const JobMembership& membership = own.membership();
  const Job& job = own.job();
  const ConnectionSetup setup{.context = context,
                              .members = *membership.members,
                              .job = job,
                              .arena = *membership.arena,
                              .timeout = limit};
  try {
    membership.transport->introduce(setup);
    const Payload payload(Seed().with("nccl"), job.workload.ranks, library_word, true);
    const Schedule schedule = job.schedule(membership.position);
    setup.arena.fill(payload, membership.position, schedule.buffer_size);
    const Duration median =
        time_collective(membership.transport->open_collective(setup), setup.library_start);
    if (const auto wrong = setup.arena.first_wrong_byte(payload, schedule.outcomes.front()))
      throw RunError("byte {} of NCCL's sum is wrong", *wrong - job.workload.size);
    return {median.count()};
  } catch (const CallTimeout& timeout) {
    return {.failure = NcclFailure{timeout.what(), true}};
  } catch (const Error& error) {
    return {.failure = NcclFailure{error.what()}};
  }
}

}  // namespace

NcclOutcome run_nccl_trial(const RankContext& context, const NcclTrial& trial) {
  const Pattern& pattern = find_pattern("nccl:allreduce");
  const ProbeJob own(
      context,
      {.name = "nccl",
       .pattern = &pattern,
       .workload = {.size = trial.size},
       .ranks = trial.ranks,
       .reduce = true,
       .transport = {.traits = find_named(context.cluster.transports, "transport", pattern.library),
                     .memory = Memory::cuda}},
      2 * trial.size);
  NcclOutcome outcome{.refusals = own.refusals()};
  if (!outcome.refusals.empty()) return outcome;
  OwnNcclOutcome mine;
  if (own.is_member()) mine = take_part_in_nccl(context, own, trial.limit);
  for (int rank = 0; const OwnNcclOutcome& each : context.world.allgather(mine)) {
    if (each.failure) outcome.failures[rank] = *each.failure;
    outcome.time = std::max(outcome.time, Duration(each.median_ns));
    ++rank;
  }
  return outcome;
}

}  // namespace crosstalk
