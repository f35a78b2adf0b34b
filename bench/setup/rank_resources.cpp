#include "bench/setup/rank_resources.hpp"

#include <set>

#include "bench/bootstrap/launch.hpp"
#include "bench/engine/sample_log.hpp"
#include "bench/host/machine.hpp"
#include "bench/setup/connection_limits.hpp"
#include "bench/setup/rank_arena.hpp"
#include "bench/transports/job_connections.hpp"
#include "bench/transports/registry.hpp"
#include "core/text.hpp"
#include "plan/library_start.hpp"

namespace crosstalk {
namespace {

std::optional<JobMembership> find_membership(const Arm& arm, int rank) {
  for (int job = 0; job < std::ssize(arm.jobs); ++job) {
    const std::vector<int>& ranks = arm.jobs[job].ranks;
    if (const auto found = std::ranges::find(ranks, rank); found != ranks.end())
      return JobMembership{job, static_cast<int>(found - ranks.begin())};
  }
  return std::nullopt;
}

/// Communicators are scarce, so arms that place their jobs alike share them.
std::vector<std::optional<JobMembership>> join_jobs(const Communicator& world, const Plan& plan) {
  std::vector<std::optional<JobMembership>> memberships;
  std::map<std::vector<std::vector<int>>, std::shared_ptr<const Communicator>> groups;
  for (const Arm& arm : plan.arms) {
    std::vector<std::vector<int>> placement;
    placement.reserve(arm.jobs.size());
    for (const Job& job : arm.jobs) placement.push_back(job.ranks);
    auto& membership = memberships.emplace_back(find_membership(arm, world.rank()));
    auto& group = groups[placement];
    if (!group)
      group = std::make_shared<Communicator>(
          membership ? world.split(membership->job + 1, membership->position) : world.split(0));
    if (membership) membership->members = group;
  }
  return memberships;
}

/// A rank's place in a job, with the job's work on it.
struct Duty {
  JobMembership& membership;
  const Job& job;
  const Timing& timing;
};

std::vector<Duty> duties_of(RankResources& resources, const Plan& plan) {
  std::vector<Duty> duties;
  for (std::size_t arm = 0; arm < plan.arms.size(); ++arm)
    if (auto& membership = resources.by_arm[arm])
      duties.push_back({*membership, plan.arms[arm].jobs[membership->job], plan.arms[arm].timing});
  return duties;
}

struct BufferNeed {
  Bytes size = 1;
  const Job* largest = nullptr;
  bool is_shared = false;
};

struct MemoryNeed {
  std::map<Memory, BufferNeed> buffers;
  Bytes samples = 0;
};

MemoryNeed find_need(const RankContext& context, const std::vector<Duty>& duties, bool probes) {
  MemoryNeed need;
  for (const auto& [membership, job, timing] : duties) {
    const Schedule schedule = job.schedule(membership.position);
    need.samples =
        std::max(need.samples, SampleLog::size_for(likely_samples(job, timing, schedule)));
    BufferNeed& buffer = need.buffers[job.transport.memory];
    if (buffer.largest == nullptr || schedule.buffer_size > buffer.size) buffer.largest = &job;
    buffer.size = std::max(buffer.size, schedule.buffer_size);
    if (probes && job.transport.paths != Paths::native)
      buffer.size = std::max(buffer.size, probe_buffer_size);
    const auto is_here = [&](int rank) { return context.shares_host_with(rank); };
    buffer.is_shared |=
        shares_memory(context, job) && std::ranges::count_if(job.ranks, is_here) > 1;
  }
  return need;
}

void check_host_memory(const RankContext& context, const MemoryNeed& all) {
  BufferNeed need{.size = 0};
  std::array total{static_cast<double>(all.samples)};
  for (const auto& [memory, buffer] : all.buffers) {
    if (memory == Memory::cuda) continue;
    total[0] += static_cast<double>(buffer.size);
    if (buffer.size > need.size) need = buffer;
  }
  context.machine().sum(total);
  const auto largest_buffer = context.machine().max(static_cast<std::int64_t>(need.size));
  all_or_none(context.world, [&] {
    if (need.largest == nullptr || std::cmp_less(need.size, largest_buffer)) return;
    const auto available = available_memory();
    if (available && total[0] > static_cast<double>(*available))
      throw InputError(
          "{}: job {} needs {} on rank {}, and the ranks on {} need {} in all, but "
          "only {} of memory is available; use a smaller size or fewer ranks a host",
          need.largest->size_origin, need.largest->name, format_size(need.size),
          context.world.rank(), context.cluster.emulated ? "this machine" : host_name(),
          format_size(static_cast<Bytes>(total[0])), format_size(*available));
  });
}

std::unique_ptr<Arena> arena_for(const RankContext& context, Memory memory,
                                 const BufferNeed& need) {
  return located(
      memory == Memory::host
          ? need.largest->size_origin
          : fmt::format("{}: job {} needs GPU memory", host_name(), need.largest->name),
      [&] { return make_rank_arena(context.devices, memory, need.size, need.is_shared); });
}

void equip(const RankContext& context, RankResources& resources, const Duty& duty) {
  const TransportOptions& options = duty.job.transport;
  duty.membership.arena = resources.arenas.at(options.memory).get();
  if (!needs_transport(context, duty.job)) return;
  auto& transport = resources.transports[options.traits.name];
  if (!transport) transport = make_transport(options.traits, context);
  transport->prepare(duty.job, *duty.membership.arena);
  duty.membership.transport = transport.get();
}

/// Collective.
void note_huge_pages(const RankContext& context, RankResources& resources) {
  std::array<double, 2> counts{};
  for (const auto& [memory, arena] : resources.arenas)
    if (const auto is_huge = arena->shares_huge_pages()) counts = {*is_huge ? 1.0 : 0.0, 1};
  context.world.sum(counts);
  if (counts[1] > 0)
    resources.notes.facts.push_back(
        {"shared_buffers_in_huge_pages", fmt::format("{:.0f} of {:.0f}", counts[0], counts[1])});
}

std::vector<PlannedConnections> plan_connections(const RankContext& context,
                                                 const std::vector<Duty>& duties) {
  std::vector<PlannedConnections> planned;
  for (const auto& [membership, job, timing] : duties) {
    if (membership.transport == nullptr) continue;
    ConnectionSetup setup{context,
                          *membership.members,
                          job,
                          *membership.arena,
                          channels_of(job.schedule(membership.position)),
                          Seed(),
                          timing.timeout};
    setup.library_start.limit = library_start_limit(timing);
    planned.push_back({membership.transport, off_host_part(setup)});
  }
  return planned;
}

LibraryChoices introduce_members(const std::vector<PlannedConnections>& planned) {
  LibraryChoices choices;
  for (const auto& [transport, setup] : planned)
    for (const std::string& choice : transport->introduce(setup))
      choices[setup.job.transport.traits.name].insert(choice);
  return choices;
}

}  // namespace

std::int64_t likely_samples(const Job& job, const Timing& timing, const Schedule& schedule) {
  constexpr double fastest_bytes_per_second = 400e9;
  constexpr double shortest_transfer_s = 200e-9;
  const double shortest = seconds(job.compute - job.jitter) + shortest_transfer_s +
                          static_cast<double>(schedule.buffer_size) / fastest_bytes_per_second;
  const double samples = 2 * seconds(timing.warmup + timing.duration) / shortest;
  return std::min(static_cast<std::int64_t>(samples) + timing.min_iterations, timing.max_samples);
}

RankResources allocate_resources(const RankContext& context, const Plan& plan) {
  RankResources resources{join_jobs(context.world, plan)};
  const std::vector<Duty> duties = duties_of(resources, plan);
  MemoryNeed need;
  all_or_none(context.world, [&] {
    need = find_need(context, duties, std::ranges::any_of(plan.arms, &Arm::has_steering));
  });
  check_host_memory(context, need);
  all_or_none(context.world, [&] {
    for (const auto& [memory, buffer] : need.buffers)
      resources.arenas[memory] = arena_for(context, memory, buffer);
    for (const Duty& duty : duties) located(host_name(), [&] { equip(context, resources, duty); });
  });
  const std::vector<PlannedConnections> planned = plan_connections(context, duties);
  const auto crowding = check_connection_limits(context, planned);
  resources.notes = note_launch(context, plan, introduce_members(planned));
  if (crowding) resources.notes.findings.push_back(*crowding);
  note_huge_pages(context, resources);
  return resources;
}

}  // namespace crosstalk
