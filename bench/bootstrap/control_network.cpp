#include "bench/bootstrap/control_network.hpp"

#include "core/environment.hpp"
#include "core/error.hpp"
#include "core/files.hpp"

namespace crosstalk {
namespace {

std::int64_t bytes_received_elsewhere(const RankContext& context) {
  std::int64_t bytes = 0;
  for (const Nic& nic : context.inventory.interfaces())
    if (!nic.is_loopback && nic.address &&
        std::ranges::count(context.devices.host_nics, nic.name, &Nic::name) == 0)
      bytes += nic.bytes_received();
  return bytes;
}

/// Collective.
std::optional<Finding> find_control_nic_on_fabric(const RankContext& context, Severity severity) {
  const bool is_under_test =
      std::ranges::count(context.devices.host_nics, context.cluster.control_nic, &Nic::name) > 0;
  const auto first = context.world.min(is_under_test ? context.world.rank() : context.world.size());
  if (first == context.world.size()) return std::nullopt;
  return Finding{.code = codes::mpi_on_fabric,
                 .severity = severity,
                 .summary = fmt::format("The control NIC is one of the NICs under test, first on "
                                        "{}, so one dead link can stop every rank.",
                                        context.cluster.rank_rows[first].host),
                 .advice = "Name a management interface with --control-nic, if there is one."};
}

}  // namespace

std::optional<SocketAddress> control_address(const RankContext& context) {
  const std::vector<Nic>& interfaces = context.inventory.interfaces();
  if (context.cluster.hosts.size() == 1) return choose_interface(interfaces, true).address;
  for (const std::string& name :
       {context.cluster.control_nic, environment_value(control_nic_variable).value_or(""),
        context.inventory.default_interface()})
    if (const auto found = std::ranges::find(interfaces, name, &Nic::name);
        found != interfaces.end() && found->address)
      return found->address;
  return context.devices.nic.address;
}

std::optional<Finding> find_mpi_on_fabric(const RankContext& context, Severity severity) {
  constexpr std::int64_t size = 256 * kibibyte;
  if (context.cluster.hosts.size() == 1) return std::nullopt;
  if (!context.cluster.control_nic.empty()) return find_control_nic_on_fabric(context, severity);
  const Communicator firsts = context.world.split(context.host.is_first() ? 0 : 1);
  const std::int64_t before = bytes_received_elsewhere(context);
  context.world.barrier();
  if (context.host.is_first()) {
    const std::string message(size, ' ');
    std::ignore = firsts.exchange(
        std::map<int, std::string>{{(firsts.rank() + 1) % firsts.size(), message},
                                   {(firsts.rank() + firsts.size() - 1) % firsts.size(), message}});
  }
  context.world.barrier();
  if (context.world.min(bytes_received_elsewhere(context) - before) >= size) return std::nullopt;
  return Finding{.code = codes::mpi_on_fabric,
                 .severity = severity,
                 .summary =
                     "MPI's own messages seem to cross the fabric under test, so one dead link can "
                     "stop every rank.",
                 .advice = "Name the management interface with --control-nic."};
}

}  // namespace crosstalk
