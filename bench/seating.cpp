#include "bench/seating.hpp"

#include "bench/engine/sample_log.hpp"
#include "bench/host/machine.hpp"
#include "bench/mpi/launch.hpp"
#include "bench/site_notes.hpp"
#include "bench/transports/registry.hpp"

namespace crosstalk {
namespace {

std::optional<Seat> find_seat(const Arm& arm, int rank) {
  for (int job = 0; job < std::ssize(arm.jobs); ++job) {
    const std::vector<int>& ranks = arm.jobs[job].ranks;
    if (const auto found = std::ranges::find(ranks, rank); found != ranks.end())
      return Seat{job, static_cast<int>(found - ranks.begin())};
  }
  return std::nullopt;
}

/// Communicators are scarce, so arms that place their jobs alike share them.
std::vector<std::optional<Seat>> join_jobs(const Group& world, const Plan& plan) {
  std::vector<std::optional<Seat>> seats;
  std::map<std::vector<std::vector<int>>, std::shared_ptr<const Group>> groups;
  for (const Arm& arm : plan.arms) {
    std::vector<std::vector<int>> placement;
    for (const Job& job : arm.jobs) placement.push_back(job.ranks);
    auto& seat = seats.emplace_back(find_seat(arm, world.rank()));
    auto& group = groups[placement];
    if (!group)
      group = std::make_shared<Group>(seat ? world.split(seat->job + 1, seat->position)
                                           : world.split(0));
    if (seat) seat->members = group;
  }
  return seats;
}

struct MemoryNeed {
  Bytes buffer = 0;
  Bytes samples = 0;
  const Job* largest = nullptr;
};

void check_memory(const Site& site, const MemoryNeed& need) {
  std::array total{static_cast<double>(need.buffer + need.samples)};
  site.machine().sum(total);
  const auto largest_buffer = site.machine().max(static_cast<std::int64_t>(need.buffer));
  all_or_none(site.world, [&] {
    if (need.largest == nullptr || std::cmp_less(need.buffer, largest_buffer)) return;
    const auto available = available_memory();
    if (available && total[0] > static_cast<double>(*available))
      throw InputError(
          "{}: job {} needs {} on rank {}, and the ranks on {} need {} in all, but "
          "only {} of memory is available; use a smaller size or fewer ranks a host",
          need.largest->size_origin, need.largest->name, format_size(need.buffer),
          site.world.rank(), site.emulated ? "this machine" : host_name(),
          format_size(static_cast<Bytes>(total[0])), format_size(*available));
  });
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

Seating take_seats(Site& site, const Plan& plan) {
  Seating seating{join_jobs(site.world, plan)};
  MemoryNeed need;
  all_or_none(site.world, [&] {
    for (std::size_t arm = 0; arm < plan.arms.size(); ++arm) {
      const auto& seat = seating.by_arm[arm];
      if (!seat) continue;
      const Job& job = plan.arms[arm].jobs[seat->job];
      located(host_name(), [&] {
        site.nic.require_working();
        find_transport(job.carriage.transport).check(site.nic);
      });
      const Schedule schedule = job.schedule(seat->position);
      const auto samples = likely_samples(job, plan.arms[arm].timing, schedule);
      need.samples = std::max(need.samples, SampleLog::size_for(samples));
      if (schedule.buffer_size >= need.buffer) need = {schedule.buffer_size, need.samples, &job};
    }
  });
  check_memory(site, need);
  all_or_none(site.world, [&] {
    if (need.largest != nullptr)
      seating.buffer = located(need.largest->size_origin, [&] { return Buffer(need.buffer); });
  });
  site.notes = notes_on_nics(site, plan);
  return seating;
}

}  // namespace crosstalk
