#include "bench/checks/all_hosts.hpp"

#include "bench/bootstrap/launch.hpp"
#include "bench/checks/counter_checks.hpp"
#include "bench/checks/host_checks.hpp"
#include "bench/checks/host_comparison.hpp"
#include "bench/checks/nic_checks.hpp"
#include "bench/transports/registry.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// Opens the device and registers a buffer, as a run would.
void try_job(const CheckupWriter& host, const RankContext& context, Job job) {
  const TransportOptions& options = job.transport;
  job.ranks = {context.world.rank(), context.world.rank()};
  try {
    const auto arena = make_arena(context.devices.gpu, options.memory, job.workload.size);
    if (options.traits.protocol != Protocol::memory)
      make_transport(options.traits, context)->prepare(job, *arena);
  } catch (const Error& refusal) {
    host.find(codes::cannot_run, Severity::error,
              fmt::format("a job over {} from {} memory cannot start: {}", options.traits.name,
                          name_of(options.memory), refusal.what()),
              "");
  }
}

void check_whole_host(const CheckupWriter& host, const RankContext& context,
                      const TransportOptions& options) {
  const HostInventory& inventory = context.inventory;
  host.state("transport", options.traits.name);
  if (options.traffic_class) host.state("traffic class", std::to_string(*options.traffic_class));
  if (options.service_level) host.state("service level", std::to_string(*options.service_level));
  host.state("number of ranks", std::to_string(context.host.size()), Severity::warning);
  check_sharing(host, inventory, context.devices.nic, context.host_rows(),
                options.memory != Memory::host);
  check_host(host, inventory, context.devices.gpu);
  check_port_choice(host, inventory, context.devices);
  for (const Nic& nic : context.devices.host_nics) {
    if (nic.name.empty() && nic.absent_because.empty()) continue;
    const CheckupWriter subject = nic.name.empty() ? host : host.for_nic(nic.label());
    const NicDetails details = inventory.details_of(nic);
    check_nic(subject, nic, details);
    if (!nic.is_up) continue;
    check_transport_options(subject, nic, details, options);
    check_counters_of(subject, nic);
  }
}

}  // namespace

Checkup check_all_hosts(const RankContext& context, const Job& sample, bool tries_job) {
  Checkup own;
  const CheckupWriter host(own, Subject::of_host(context.own_row().host));
  if (const std::string cause = launch_mismatch(context.world); !cause.empty())
    host.find(codes::launch_mismatch, Severity::error, cause, "");
  if (tries_job) try_job(host, context, sample);
  check_gpu_affinity(host, context.inventory, context.devices);
  if (context.host.is_first()) check_whole_host(host, context, sample.transport);
  check_numa(host, context.devices, context.own_row().numa_node);
  std::vector<Finding> compared = compare_hosts(context);
  return merge_checkups(context.world.gather(own), std::move(compared));
}

}  // namespace crosstalk
