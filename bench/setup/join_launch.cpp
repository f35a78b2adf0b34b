#include "bench/setup/join_launch.hpp"

#include <sched.h>

#include "bench/bootstrap/launch.hpp"
#include "bench/setup/launch_fabric.hpp"
#include "bench/setup/nic_choice.hpp"
#include "bench/setup/rank_report.hpp"
#include "core/environment.hpp"
#include "core/files.hpp"
#include "core/log.hpp"
#include "topology/formats/fabric_source.hpp"

namespace crosstalk {
namespace {

std::string own_setting(const std::string& given, const char* variable) {
  return given.empty() ? environment_value(variable).value_or("") : given;
}

/// Rank 0's value, since a launcher need not pass the environment on to other hosts.
std::string shared_setting(const Communicator& world, const std::string& given,
                           const char* variable) {
  std::string value = own_setting(given, variable);
  world.broadcast(value);
  return value;
}

/// Each rank spreads a load of 1 over its CPUs, and has a core if they are not overloaded.
bool has_own_core(const Communicator& machine) {
  const std::vector<int> cpus = allowed_cpus();
  const auto share = 1 / static_cast<double>(cpus.size());
  std::vector<double> load(CPU_SETSIZE);
  for (const int cpu : cpus) load[cpu] = share;
  machine.sum(load);
  double mean_load = 0;
  for (const int cpu : cpus) mean_load += load[cpu] * share;
  return mean_load < 1.001;
}

/// Rank 0's, since switches must see one class from all hosts.
TrafficClasses agree_on_classes(const Communicator& world, const HostInventory& inventory,
                                const Nic& nic) {
  TrafficClasses classes;
  all_or_none(world, [&] {
    if (world.is_first() && nic.rdma)
      classes =
          default_classes(inventory.settings(),
                          nic.rdma->is_ethernet ? inventory.details_of(nic).dcb : std::nullopt);
  });
  world.broadcast(classes);
  return classes;
}

/// Only rank 0 reads files. The others use its copies.
Fabric load_everywhere(const Communicator& world, const std::string& description, Inputs& inputs) {
  Fabric fabric;
  const auto read = [&](const std::string& path) {
    if (!world.is_first() && !inputs.has(path)) throw InputError("cannot read {}", path);
    return inputs.read(path);
  };
  on_first_then_others(world, inputs, [&] { fabric = load_fabric(description, read); });
  return fabric;
}

void log_ranks(const std::vector<RankReport>& reports, const ClusterView& view) {
  for (int rank = 0; rank < view.ranks(); ++rank) {
    const RankReport& report = reports[rank];
    log_verbose("{}: address {}, link {}, driver {}, GPU {}, NUMA node {}", view.describe(rank),
                report.row.address.empty() ? "none" : report.row.address,
                report.link_rate ? format_rate(*report.link_rate) : "down or of unknown rate",
                report.driver.empty() ? "not RDMA" : report.driver, report.row.gpu.value_or("none"),
                report.row.numa_node ? std::to_string(*report.row.numa_node) : "not bound");
  }
}

}  // namespace

void require_one_launch(const Communicator& world, const LaunchArguments& arguments,
                        const ControlNic& control_nic, bool only_checks_hosts) {
  // A rank whose arguments did not parse says so in this step.
  all_or_none(world, [&] {
    if (const std::string cause = launch_mismatch(world); !cause.empty() && !only_checks_hosts)
      throw InputError("{}", cause);
  });
  require_same_arguments(world, arguments);
  require_control_nic_everywhere(world, control_nic);
}

std::string agree_on_nic_list(const Communicator& world, const std::string& given) {
  // Hosts that name their NICs differently may each be given a list of their own.
  const std::string own = own_setting(given, nic_variable);
  const std::string first = shared_setting(world, own, nic_variable);
  return own.empty() ? first : own;
}

void on_first_then_others(const Communicator& world, Inputs& inputs,
                          const std::function<void()>& step) {
  all_or_none(world, [&] {
    if (world.is_first()) step();
  });
  Inputs::Files files = inputs.files();
  world.broadcast(files);
  inputs = Inputs(std::move(files));
  all_or_none(world, [&] {
    if (!world.is_first()) step();
  });
}

RankContext join_launch(const Communicator& world, const HostInventory& inventory,
                        const JoinRequest& request, Inputs& inputs) {
  Communicator host = world.split_by_host();
  const bool emulated = !shared_setting(world, "", lab_variable).empty();
  RankDevices devices = choose_devices(
      world, host, inventory,
      {agree_on_nic_list(world, request.nics), host.size() == world.size(),
       request.only_checks_hosts, own_setting(request.control_nic, control_nic_variable)});
  devices.has_core = has_own_core(emulated ? world : host);

  const auto reports =
      world.allgather(report_of(inventory, devices, static_cast<int>(host.min(world.rank()))));
  ClusterView view = view_of(reports, agree_on_classes(world, inventory, devices.nic));
  view.emulated = emulated;
  view.control_nic = request.control_nic;
  view.classes = shared_setting(world, "", classes_variable);
  view.fabric_description = shared_setting(world, request.fabric, fabric_variable);
  if (world.is_first()) log_ranks(reports, view);
  if (!view.fabric_description.empty() && !request.only_checks_hosts) {
    Fabric fabric = load_everywhere(world, view.fabric_description, inputs);
    all_or_none(world,
                [&] { view = placed_in_fabric(std::move(view), reports, std::move(fabric)); });
  }
  return {world, std::move(host), inventory, std::move(devices), std::move(view)};
}

}  // namespace crosstalk
