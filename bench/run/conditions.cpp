#include "bench/run/conditions.hpp"

#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <bit>

#include "bench/memory/copy_cost.hpp"
#include "bench/run/job_phase.hpp"
#include "bench/transports/job_connections.hpp"
#include "core/descriptor.hpp"

namespace crosstalk {
namespace {

/// By a socket, since sysfs may be another network namespace's.
std::optional<int> mtu_of(const std::string& interface) {
  const Descriptor socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request{};
  interface.copy(request.ifr_name, IFNAMSIZ - 1);
  if (::ioctl(socket.get(), SIOCGIFMTU, &request) != 0) return std::nullopt;
  return request.ifr_mtu;
}

void find_packet_sizes(Conditions& conditions, const RankContext& context) {
  constexpr int roce_headers = 96;
  conditions.has_rdma = context.devices.nic.rdma.has_value();
  conditions.ip_mtu = mtu_of(context.devices.nic.name).value_or(conditions.ip_mtu);
  if (!conditions.has_rdma || !context.devices.nic.rdma->is_ethernet) return;
  const auto room = static_cast<unsigned>(std::max(conditions.ip_mtu - roce_headers, 256));
  conditions.rdma_mtu = std::min(conditions.rdma_mtu, static_cast<int>(std::bit_floor(room)));
}

/// An all-to-all among the ranks that `job` has on this host.
Job probe_job(const RankContext& context, const Job& job, Bytes size) {
  Job probe{.name = job.name + ", inside a host",
            .pattern = &find_pattern("all-to-all"),
            .transport = job.transport};
  const std::vector<int>& hosts = context.cluster.host_of_rank;
  for (const int rank : job.ranks)
    if (hosts[rank] == hosts[context.world.rank()]) probe.ranks.push_back(rank);
  probe.workload = {.ranks = static_cast<int>(probe.ranks.size()), .size = size};
  return probe;
}

/// In bytes a second from each rank, or 0 where the job has nothing to measure on this host.
double measure_in_host_rate(const RankContext& context, const Arm& arm,
                            const JobMembership& membership, const ClockReading& clock) {
  constexpr Bytes largest_probe = 256 * mebibyte;
  const Job& job = arm.jobs[membership.job];
  const auto mates = std::make_shared<const Communicator>(membership.members->split(
      context.cluster.host_of_rank[context.world.rank()], membership.position));
  if (mates->size() == 1) return 0;
  // The probe needs twice its size, in the buffer that the job already has.
  const Bytes room =
      mates->min(static_cast<std::int64_t>(job.schedule(membership.position).buffer_size));
  const Bytes shard = std::min(room / 2, largest_probe) / mates->size();
  if (shard == 0) return 0;

  const JobMembership probe_membership{
      0, mates->rank(), mates, membership.arena,
      shares_memory(context, job) ? nullptr : membership.transport};
  const auto time = time_briefly(context, probe_job(context, job, shard * mates->size()),
                                 arm.timing, probe_membership, clock);
  return time ? static_cast<double>(shard * (mates->size() - 1)) / seconds(*time) : 0;
}

/// What this rank's copies to the other GPUs of its host take to launch, in an iteration.
double measure_copy_launches(const RankContext& context, const Job& job,
                             const JobMembership& membership) {
  if (job.transport.memory == Memory::host || !shares_memory(context, job)) return 0;
  const auto copies =
      std::ranges::count_if(job.schedule(membership.position).steps, [&](const Step& step) {
        return step.kind == Step::Kind::send && step.range.size > 0 &&
               context.shares_host_with(job.ranks[step.peer]);
      });
  const auto queue = membership.arena->make_copy_queue(copies_timed);
  return static_cast<double>(copies) * seconds(time_copy_launch(*queue, membership.arena->bytes()));
}

struct InHostCosts {
  double bytes_per_second = 0;
  double launches_s = 0;
};

/// Collective. Gives every rank's.
std::vector<InHostCosts> measure_in_host(const RankContext& context, const Arm& arm,
                                         const std::optional<JobMembership>& membership,
                                         const ClockSync& clock) {
  const auto hosts = std::ssize(context.cluster.hosts);
  if (hosts == 1 || hosts == context.cluster.ranks())
    return std::vector<InHostCosts>(context.world.size());
  const ClockReading reading = clock.read();
  InHostCosts own;
  if (membership && !arm.jobs[membership->job].pattern->is_opaque())
    own = {measure_in_host_rate(context, arm, *membership, reading),
           measure_copy_launches(context, arm.jobs[membership->job], *membership)};
  return context.world.allgather(own);
}

}  // namespace

Conditions measure_conditions(const RankContext& context, const Plan& plan,
                              const RankResources& resources, const ClockSync& clock) {
  Conditions conditions;
  find_packet_sizes(conditions, context);
  for (std::size_t index = 0; index < plan.arms.size(); ++index) {
    const Arm& arm = plan.arms[index];
    const std::vector<InHostCosts> costs =
        measure_in_host(context, arm, resources.by_arm[index], clock);
    for (const Job& job : arm.jobs) {
      std::optional<Rate>& slowest = conditions.in_host_rates.emplace_back();
      double& launches_s = conditions.launch_times_s.emplace_back();
      for (const int rank : job.ranks) {
        launches_s = std::max(launches_s, costs[rank].launches_s);
        if (const Rate rate{8 * costs[rank].bytes_per_second}; rate.bits_per_second > 0)
          slowest = std::min(slowest.value_or(rate), rate);
      }
    }
  }
  return conditions;
}

}  // namespace crosstalk
