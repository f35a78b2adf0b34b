#include "bench/bootstrap/control_nic.hpp"

#include <set>

#include "bench/bootstrap/communicator.hpp"
#include "bench/host/machine.hpp"
#include "bench/host/system_inventory.hpp"
#include "core/checkup.hpp"
#include "core/environment.hpp"
#include "core/files.hpp"

namespace crosstalk {
namespace {

using ControlOrigin = ControlNic::Origin;

std::string find_control_interface(const std::string& given) {
  const std::string name = given == "auto" ? SystemInventory().default_interface() : given;
  if (name.empty())
    throw InputError("auto needs a default route, and there is none; name the interface");
  const Nic nic = find_nic(name, list_interfaces(), {});
  if (!nic.is_up || !nic.address)
    throw InputError("{} {}; name the management interface, as `ip -brief address` shows it", name,
                     nic.is_up ? "has no IP address" : "is down");
  return name;
}

std::string forwarding_advice() {
  return fmt::format(
      "mpirun passes a variable to other hosts only with `-x {}`: add that, or give every rank "
      "--control-nic",
      control_nic_variable);
}

using HostOrigins = std::vector<std::pair<std::string, ControlOrigin>>;

std::string describe_partial_control(const HostOrigins& ranks) {
  const auto hosts_with = [&](ControlOrigin origin) {
    std::vector<std::string> hosts;
    std::set<std::string> named;
    for (const auto& [host, own] : ranks)
      if (own == origin && named.insert(host).second) hosts.push_back(host);
    return some_of(hosts);
  };
  const std::string flagged = hosts_with(ControlOrigin::flag);
  const std::string obeying = hosts_with(ControlOrigin::variable);
  const std::string lacking = hosts_with(ControlOrigin::none);
  const std::string ignoring = hosts_with(ControlOrigin::variable_ignored);
  if (!flagged.empty())
    return fmt::format("--control-nic is given on {}, but not on {}; give it to every rank",
                       flagged, lacking.empty() ? ignoring : lacking);
  if (!lacking.empty())
    return fmt::format("{} is set on {}, but not on {}; {}", control_nic_variable, obeying, lacking,
                       forwarding_advice());
  return fmt::format(
      "a job runs over mpi, but the ranks on {} could not read that in the scenario, and obeyed "
      "{}; unset it, or give all hosts the same file",
      obeying, control_nic_variable);
}

}  // namespace

ControlNic choose_control_nic(const std::string& given, bool mpi_has_payload) {
  const auto find = [](const char* source, const std::string& name) {
    return located(fmt::format("{}, on {}", source, host_name()),
                   [&] { return find_control_interface(name); });
  };
  if (!given.empty()) return {find("--control-nic", given), ControlOrigin::flag};
  const auto variable = environment_value(control_nic_variable);
  if (!variable) return {};
  if (mpi_has_payload) return {"", ControlOrigin::variable_ignored};
  return {find(control_nic_variable, *variable), ControlOrigin::variable};
}

MpiStart confine_mpi(const ControlNic& nic) {
  if (nic.name.empty()) return {};
  MpiStart start{
      .settings = settings_confining_mpi(nic.name, list_interfaces()),
      .advice = fmt::format("MPI is kept on {}, so check that all hosts reach each other there",
                            nic.name)};
  if (nic.origin != ControlOrigin::variable) return start;
  start.advice = fmt::format(
      "{} keeps MPI on {} on {}, and one possible cause is that other hosts lack it; {}",
      control_nic_variable, nic.name, host_name(), forwarding_advice());
  start.advises_if_ended = true;
  return start;
}

void require_control_nic_everywhere(const Communicator& world, const ControlNic& own) {
  std::array<std::int64_t, 2> any{own.name.empty() ? 1 : 0, own.name.empty() ? 0 : 1};
  world.max(any);
  if (any[0] != any[1]) return;
  const HostOrigins ranks = world.gather(std::pair(host_name(), own.origin));
  all_or_none(world, [&] {
    if (world.is_first()) throw InputError("{}", describe_partial_control(ranks));
  });
}

}  // namespace crosstalk
