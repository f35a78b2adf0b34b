#include "bench/acceptance/nccl_trial.hpp"

#include <algorithm>

#include "bench/acceptance/probe_job.hpp"
#include "core/text.hpp"
#include "patterns/library.hpp"

namespace crosstalk {
namespace {

struct OwnNcclOutcome {
  std::vector<Duration> medians;  ///< by size
  std::optional<NcclFailure> failure;

  void serialize(auto& archive) { archive(medians, failure); }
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

/// A wrong sum does not stop it, since the other ranks go on.
void try_size(const RankContext& context, const ProbeJob& own, Bytes size, Duration limit,
              OwnNcclOutcome& outcome) {
  const JobMembership& membership = own.membership();
  Job job = own.job();
  job.workload.size = size;
  const ConnectionSetup setup{.context = context,
                              .members = *membership.members,
                              .job = job,
                              .arena = *membership.arena,
                              .timeout = limit};
  membership.transport->introduce(setup);
  const Payload payload(Seed().with("nccl"), job.workload.ranks, library_word, true);
  const Schedule schedule = job.schedule(membership.position);
  setup.arena.fill(payload, membership.position, schedule.buffer_size);
  outcome.medians.push_back(
      time_collective(membership.transport->open_collective(setup), setup.library_start));
  if (const auto wrong = setup.arena.first_wrong_byte(payload, schedule.outcomes.front());
      wrong && !outcome.failure)
    outcome.failure = {fmt::format("byte {} of NCCL's sum is wrong", *wrong - size)};
}

OwnNcclOutcome take_part_in_nccl(const RankContext& context, const ProbeJob& own,
                                 const NcclTrial& trial) {
  OwnNcclOutcome outcome;
  try {
    for (const Bytes size : trial.sizes) try_size(context, own, size, trial.limit, outcome);
  } catch (const CallTimeout& timeout) {
    outcome.failure = {timeout.what(), true};
  } catch (const Error& error) {
    outcome.failure = {error.what()};
  }
  return outcome;
}

}  // namespace

NcclOutcome run_nccl_trial(const RankContext& context, const NcclTrial& trial) {
  const Pattern& pattern = find_pattern("nccl:allreduce");
  const auto group = std::ranges::find_if(trial.groups, [&](const std::vector<int>& ranks) {
    return std::ranges::count(ranks, context.world.rank()) > 0;
  });
  const ProbeJob own(
      context,
      {.name = "nccl",
       .pattern = &pattern,
       .workload = {.size = trial.sizes.front()},
       .ranks = group != trial.groups.end() ? *group : trial.groups.front(),
       .reduce = true,
       .transport = {.traits = find_named(context.cluster.transports, "transport", pattern.library),
                     .memory = Memory::cuda}},
      2 * trial.sizes.front());
  NcclOutcome outcome{.refusals = own.refusals()};
  if (!outcome.refusals.empty()) return outcome;
  const std::vector<OwnNcclOutcome> by_rank = context.world.allgather(
      own.is_member() ? take_part_in_nccl(context, own, trial) : OwnNcclOutcome{});
  for (const std::vector<int>& ranks : trial.groups) {
    std::vector<Duration>& slowest = outcome.times.emplace_back(trial.sizes.size());
    for (const int rank : ranks) {
      if (const auto& failure = by_rank[rank].failure) outcome.failures[rank] = *failure;
      for (std::size_t size = 0; size < by_rank[rank].medians.size(); ++size)
        slowest[size] = std::max(slowest[size], by_rank[rank].medians[size]);
    }
  }
  return outcome;
}

}  // namespace crosstalk
