#include "lab/launch/lab.hpp"

#include <fcntl.h>
#include <sched.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "core/descriptor.hpp"
#include "core/environment.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "lab/counters.hpp"
#include "lab/limits.hpp"
#include "lab/network.hpp"
#include "lab/rdma_hosts.hpp"
#include "lab/relay.hpp"
#include "lab/sandbox.hpp"
#include "lab/timed_faults.hpp"
#include "lab/wiring.hpp"
#include "topology/formats/fabric_source.hpp"

#if CROSSTALK_HAS_VERBS
#include "lab/roce/nic_server.hpp"
#endif

namespace crosstalk {
namespace {

namespace fs = std::filesystem;

fs::path host_folder(const std::string& host) { return lab_folder / "host" / host; }

/// Forks a process that ends with the lab. If it fails sooner it ends the lab, whose figures would
/// be wrong.
void start_helper(const std::function<void()>& body) {
  const pid_t helper = ::fork();
  require_call(helper >= 0, "start a process");
  if (helper > 0) return;
  try {
    body();
  } catch (const std::exception& failure) {
    fmt::print(stderr, "crosstalk: error: {}\n", failure.what());
    ::kill(1, SIGTERM);
  }
  ::_exit(0);
}

/// A link to the verbs provider. The loader would split its own path at spaces and colons.
fs::path provider_link() { return lab_folder / "libcrosstalk-verbs.so"; }

void set_variable(const char* name, const std::string& value) { ::setenv(name, value.c_str(), 1); }

/// Inside a batch job, Open MPI would launch on the allocation's real hosts.
void forget_batch_system() {
  for (const char* name : {"SLURM_JOBID", "SLURM_JOB_ID", "SLURM_NODELIST", "PBS_JOBID",
                           "PBS_ENVIRONMENT", "LSB_JOBID", "PE_HOSTFILE"})
    ::unsetenv(name);
}

Command mpirun_command(const Fabric& fabric, const Layout& layout, const LabOptions& options,
                       const Command& program) {
  std::vector<std::string> hosts;
  hosts.reserve(fabric.hosts.size());
  for (const Fabric::Host& host : fabric.hosts)
    hosts.push_back(fmt::format("{}:{}", host.name, host.nic_count));
  Command command{"mpirun",    "--allow-run-as-root",
                  "--bind-to", "none",
                  "--map-by",  "slot",
                  "--host",    join(hosts, ","),
                  "-np",       std::to_string(fabric.nic_count())};
  const auto parameters = std::to_array<std::pair<std::string, std::string>>({
      {"plm_rsh_agent",
       fmt::format("{} {}", (lab_folder / "crosstalk").string(), lab_agent_command)},
      {"plm_rsh_no_tree_spawn", "1"},
      {"orte_keep_fqdn_hostnames", "1"},
      {"oob_tcp_if_include", lab_management_nic},
      {"pml", "ob1"},
      {"btl", "tcp,vader,self"},
      // Over TCP only pt2pt has one-sided calls, and Debian turns it off.
      {"osc", "^ucx"},
      {"btl_tcp_port_min_v4", std::to_string(first_mpi_port)},
      {"btl_tcp_port_range_v4", std::to_string(mpi_port_count)},
      {"btl_vader_single_copy_mechanism", "none"},
      // In /dev/shm, the files of a killed rank would outlive the lab.
      {"btl_vader_backing_directory", lab_folder},
      {"osc_sm_backing_directory", lab_folder},
      {"osc_rdma_backing_directory", lab_folder},
      // The default way of shortening host lists garbles some real names.
      {"regx", "naive"},
      // Each host believes that it has the machine's cores to itself.
      {"mpi_yield_when_idle", "1"},
      // Each daemon would share its topology at one address, and they sometimes crash doing so.
      {"rtc_hwloc_vmhole", "none"},
  });
  for (const auto& [name, value] : parameters)
    command.insert(command.end(), {"--mca", name, value});
  // It comes last, so that the user's own libraries can stand before it.
  const std::string preload =
      options.rdma ? fmt::format(R"(LD_PRELOAD="$LD_PRELOAD {}")", provider_link().string()) : "";
  // Each rank's MPI library gets the rank's own NIC.
  command.insert(
      command.end(),
      {"/bin/sh", "-c",
       fmt::format(R"(OMPI_MCA_btl_tcp_if_include={}$OMPI_COMM_WORLD_LOCAL_RANK {} exec "$0" "$@")",
                   layout.nic_stem(), preload),
       find_program(program.front())});
  command.insert(command.end(), program.begin() + 1, program.end());
  return command;
}

/// An InfiniBand port has no interface to name it by.
std::string nic_list(const Network& network, const Fabric::Host& host) {
  std::vector<std::string> names;
  for (int nic = host.first_nic; nic < host.first_nic + host.nic_count; ++nic)
    names.push_back(network.subnet()
                        ? rdma_device_name(network.built().fabric, network.layout(), nic)
                        : network.layout().host_cable(nic).lower.name);
  return join(names, ",");
}

void start_rdma_nics(const Network& network, const Fabric& blueprint,
                     [[maybe_unused]] const LabOptions& options,
                     [[maybe_unused]] std::span<const LaneCounts> counts) {
  prepare_rdma_sysfs(blueprint, network.layout());
#if CROSSTALK_HAS_VERBS
  roce::require_process_access();
  raise_descriptor_limit();
  roce::NicServer server(network, blueprint, options, counts);
  start_helper([&] { server.run(); });
#endif
}

void start_helpers(Network& network, const Fabric& blueprint, const LabOptions& options) {
  const FaultyFabric& built = network.built();
  const std::span<LaneCounts> counts = share_lane_counts(blueprint);
  offer_switch_counters();
  start_helper([&] { serve_switch_counters(network, blueprint, options, counts); });
  if (options.lossless || options.ecn || !built.losses.empty()) {
    NicPublisher nics(network, options, counts);
    network.enter(network.layout().space_count());
    Relay relay(built, options, counts);
    network.leave();
    start_helper([&] { relay.run([&] { nics.publish(); }); });
  }
  for (const auto& slow : built.slow_hosts)
    start_helper([&] { throttle_host(network, slow.first, slow.second); });
  if (!built.outages.empty())
    network.set_links_down(links_down_at(built.outages, Duration::zero()));
  if (options.rdma) start_rdma_nics(network, blueprint, options, counts);
  if (!built.outages.empty()) start_helper([&] { play_outages(network); });
  for (const auto& frozen : built.freezes)
    start_helper([&] { freeze_ranks(network, frozen.first, frozen.second); });
}

void offer_classes(const Network& network) {
  if (network.has_classes())
    return set_variable(classes_variable, network.subnet()
                                              ? "224:7,192:6,160:5,128:4,96:3,64:2,32:1,0:0"
                                              : "224,192,160,128,96,64,32,0");
  ::unsetenv(classes_variable);
  fmt::print(stderr,
             "crosstalk: warning: sch_htb or cls_u32 is missing from this kernel, so the lab's "
             "switches ignore DSCP; try `modprobe -a sch_htb cls_u32`\n");
}

int run_inside(const Fabric& fabric, const FaultyFabric& built, const LabOptions& options,
               const std::optional<LabSubnet>& subnet, const fs::path& self,
               const Command& program) {
  if (!take_identity(lab_launcher_name) && options.rdma)
    throw RunError(
        "--rdma needs a /sys for each host, and this machine refuses to mount one ({}); in Docker, "
        "use --privileged",
        errno_text());
  if (options.rdma)
    fs::create_symlink(find_own_library(self, provider_link().filename().string()),
                       provider_link());
  // Open MPI splits the agent's path at spaces and colons, which this one has none of.
  fs::create_symlink(self, lab_folder / "crosstalk");
  log_verbose("lab: building the network: hosts {}, switches {}, links {}, faults {}",
              fabric.hosts.size(), fabric.switches.size(), fabric.links.size(),
              options.faults.size());
  Network network(built, options, subnet);
  cover_file("/etc/hosts", hosts_file(built.fabric, network.layout(), lab_launcher_name));
  for (int host = 0; host < fabric.host_count(); ++host) {
    const fs::path folder = host_folder(fabric.hosts[host].name);
    fs::create_directories(folder / "tmp");
    fs::create_symlink(network.path_of(host), folder / "net");
    require_call(write_system_file(folder / "nics", nic_list(network, fabric.hosts[host])),
                 "list the NICs");
  }
  offer_classes(network);
  start_helpers(network, fabric, options);
  set_variable("TMPDIR", lab_folder);
  forget_batch_system();
  const Command mpirun = mpirun_command(fabric, network.layout(), options, program);
  log_verbose("lab: starting {}", join(mpirun, " "));
  const pid_t launcher = ::fork();
  require_call(launcher >= 0, "start mpirun");
  if (launcher == 0) become(mpirun);
  return supervise(launcher);
}

void check_programs(const Command& program) {
  if (find_program(program.front()).empty())
    throw InputError("cannot find the program '{}'; give its path, such as build/crosstalk",
                     program.front());
  for (const auto& [tool, package] :
       {std::pair{"ip", "iproute2"}, {"tc", "iproute2"}, {"mpirun", "openmpi-bin"}})
    if (find_program(tool).empty())
      throw RunError("the lab needs {}; install the package {}", tool, package);
}

}  // namespace

int run_lab(const std::string& fabric_text, const LabOptions& options, const Command& program) {
  const Fabric fabric = load_fabric(fabric_text, read_text_file);
  check_buildable(fabric);
  const FaultyFabric built = apply_faults(fabric, options.faults);
  check_link_layer(options, built);
  const auto subnet =
      options.infiniband ? std::optional(configure_subnet(fabric, options)) : std::nullopt;
  check_programs(program);
  const int cores = std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
  for (const std::string& warning : lab_warnings(fabric, options, cores))
    fmt::print(stderr, "crosstalk: warning: {}\n", warning);
  set_variable(fabric_variable, fabric_text);
  set_variable(lab_variable, "1");
  set_variable(control_nic_variable, lab_management_nic);
  const fs::path self = fs::read_symlink("/proc/self/exe");
  return run_sandboxed([&] { return run_inside(fabric, built, options, subnet, self, program); });
}

void enter_lab_host(const std::string& host, const Command& words) {
  enter_network(open_network(host_folder(host) / "net"));
  take_identity(host);
  show_rdma_devices(host);
  set_variable("TMPDIR", host_folder(host) / "tmp");
  set_variable(nic_variable, read_system_file(host_folder(host) / "nics").value_or(""));
  if (fs::exists(nic_counters_folder(host)))
    set_variable(lab_counters_variable, nic_counters_folder(host));
  become({"/bin/sh", "-c", join(words, " ")});
}

}  // namespace crosstalk
