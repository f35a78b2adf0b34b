#include "bench/bootstrap/control_network.hpp"

#include <cstdlib>

#include "bench/host/machine.hpp"
#include "core/environment.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

std::string default_route_interface() {
  const std::string table = read_system_file("/proc/net/route").value_or("");
  for (const auto line : split(table, '\n'))
    if (const auto columns = words(line); columns.size() > 1 && columns[1] == "00000000")
      return std::string(columns[0]);
  return "";
}

std::int64_t bytes_received_elsewhere(const RankContext& context) {
  std::int64_t bytes = 0;
  for (const Nic& nic : context.inventory.interfaces())
    if (!nic.is_loopback && nic.address &&
        std::ranges::count(context.devices.host_nics, nic.name, &Nic::name) == 0)
      bytes += nic.bytes_received();
  return bytes;
}

}  // namespace

std::string confine_mpi(std::string given, bool mpi_has_payload) {
  if (given.empty() && !mpi_has_payload)
    given = environment_value(control_nic_variable).value_or("");
  if (given.empty()) return given;
  located("--control-nic, on " + host_name(),
          [&] { return find_nic(given, list_interfaces(), {}); });
  // Open MPI's settings, and then those of the two libraries under MPICH.
  for (const char* name : {"OMPI_MCA_btl_tcp_if_include", "FI_TCP_IFACE", "UCX_NET_DEVICES"})
    ::setenv(name, given.c_str(), 1);
  for (const auto& [name, value] : {std::pair{"OMPI_MCA_pml", "ob1"},
                                    {"OMPI_MCA_btl", "tcp,vader,self"},
                                    {"OMPI_MCA_coll", "^hcoll,ucc"},
                                    {"FI_PROVIDER", "tcp"}})
    ::setenv(name, value, 1);
  return given;
}

std::optional<SocketAddress> control_address(const RankContext& context) {
  const std::vector<Nic>& interfaces = context.inventory.interfaces();
  if (context.cluster.hosts.size() == 1) return choose_interface(interfaces, true).address;
  for (const std::string& name :
       {context.cluster.control_nic, environment_value(control_nic_variable).value_or(""),
        default_route_interface()})
    if (const auto found = std::ranges::find(interfaces, name, &Nic::name);
        found != interfaces.end() && found->address)
      return found->address;
  return context.devices.nic.address;
}

std::optional<Finding> find_mpi_on_fabric(const RankContext& context, Severity severity) {
  constexpr std::int64_t size = 256 * kibibyte;
  if (context.cluster.hosts.size() == 1) return std::nullopt;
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
