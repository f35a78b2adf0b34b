#include "bench/bootstrap/mpi_settings.hpp"

#include <mpi.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr const char* tcp_include_variable = "OMPI_MCA_btl_tcp_if_include";
constexpr const char* tcp_exclude_variable = "OMPI_MCA_btl_tcp_if_exclude";

#ifdef OPEN_MPI
std::string read_mpi_parameter(const char* name) {
  int threading = 0;
  int index = 0;
  int length = 0;
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  if (MPI_T_init_thread(MPI_THREAD_SINGLE, &threading) != MPI_SUCCESS ||
      MPI_T_cvar_get_index(name, &index) != MPI_SUCCESS ||
      MPI_T_cvar_handle_alloc(index, nullptr, &handle, &length) != MPI_SUCCESS)
    return "";
  std::vector<char> value(std::max<std::size_t>(length, 1 << 16));
  MPI_T_cvar_read(handle, value.data());
  return value.data();
}

/// Only Open MPI knows where its parameter files are. A child asks it, since it reads its settings
/// once, and ours are yet to come.
bool open_mpi_has_include_list() {
  if (environment_value(tcp_include_variable)) return true;
  if (environment_value(tcp_exclude_variable)) return false;
  constexpr unsigned longest_answer_s = 120;
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(longest_answer_s);
    ::_exit(read_mpi_parameter("btl_tcp_if_include").empty() ? 0 : 1);
  }
  int status = 0;
  return child < 0 || ::waitpid(child, &status, 0) != child || status != 0;
}
#endif

}  // namespace

Variables open_mpi_settings(const std::string& interface, const std::vector<Nic>& interfaces,
                            bool site_has_include_list) {
  Variables settings{{"OMPI_MCA_pml", "ob1"},
                     {"OMPI_MCA_btl", "tcp,vader,self"},
                     {"OMPI_MCA_coll_hcoll_enable", "0"},
                     {"OMPI_MCA_coll_ucc_enable", "0"}};
  std::vector<std::string> others;
  for (const Nic& nic : interfaces)
    if (nic.address && nic.name != interface) others.push_back(nic.name);
  // It takes an excluded name for a prefix: eth1 would also exclude eth10.
  const bool can_exclude = !others.empty() && std::ranges::none_of(others, [&](const auto& other) {
    return interface.starts_with(other);
  });
  if (site_has_include_list || !can_exclude)
    settings[tcp_include_variable] = interface;
  else
    settings[tcp_exclude_variable] = join(others, ",");
  return settings;
}

Variables settings_confining_mpi(const std::string& interface,
                                 [[maybe_unused]] const std::vector<Nic>& interfaces) {
#ifdef OPEN_MPI
  return open_mpi_settings(interface, interfaces, open_mpi_has_include_list());
#else
  // Those of the two libraries under MPICH.
  return {{"FI_PROVIDER", "tcp"},
          {"FI_TCP_IFACE", interface},
          {"UCX_TLS", "tcp,sm,self"},
          {"UCX_NET_DEVICES", interface}};
#endif
}

}  // namespace crosstalk
