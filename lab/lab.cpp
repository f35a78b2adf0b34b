#include "lab/lab.hpp"

#include <fcntl.h>
#include <sched.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "core/descriptor.hpp"
#include "core/environment.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "lab/sandbox.hpp"
#include "lab/wiring.hpp"
#include "placement/generators.hpp"

namespace crosstalk {
namespace {

namespace fs = std::filesystem;

constexpr const char* launcher_name = "crosstalk-lab";

fs::path host_folder(const std::string& host) { return lab_folder / "host" / host; }

/// Any process of the lab can reach a namespace through the first process, which keeps it open.
std::string path_of(const Descriptor& space) { return fmt::format("/proc/1/fd/{}", space.get()); }

Descriptor open_network(const fs::path& path = "/proc/self/ns/net") {
  Descriptor space(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  require_call(static_cast<bool>(space), "open a network namespace");
  return space;
}

void enter_network(const Descriptor& space) {
  require_call(::setns(space.get(), CLONE_NEWNET) == 0, "enter a network namespace");
}

void apply(const NamespaceSetup& setup) {
  const fs::path settings = "/proc/sys/net";
  for (const auto& [name, value] : setup.settings)
    require_call(write_system_file(settings / name, value),
                 "set net/" + name + ", which needs Linux 5.14");
  for (const auto& [name, value] : setup.optional_settings)
    static_cast<void>(write_system_file(settings / name, value));
  run_tool({"ip", "-batch", "-"}, setup.ip_commands);
  run_tool({"tc", "-batch", "-"}, setup.tc_commands);
}

/// The fabric lasts as long as the descriptors that this gives.
std::vector<Descriptor> build_network(const Fabric& fabric) {
  const Descriptor launcher = open_network();
  std::vector<Descriptor> spaces;
  std::vector<std::string> paths;
  for (std::size_t node = 0; node < fabric.nodes.size(); ++node) {
    require_call(::unshare(CLONE_NEWNET) == 0, "make a network namespace");
    paths.push_back(path_of(spaces.emplace_back(open_network())));
  }
  try {
    enter_network(launcher);
    run_tool({"ip", "-batch", "-"}, cabling_commands(fabric, paths));
    const auto setups = node_setups(fabric);
    for (std::size_t node = 0; node < spaces.size(); ++node) {
      enter_network(spaces[node]);
      apply(setups[node]);
    }
  } catch (const RunError& failure) {
    throw RunError("{}\nThe lab needs the kernel's veth, bridge and sch_tbf modules.",
                   failure.what());
  }
  enter_network(launcher);
  return spaces;
}

void set_variable(const char* name, const std::string& value) { ::setenv(name, value.c_str(), 1); }

/// Inside a batch job, Open MPI would launch on the allocation's real hosts.
void forget_batch_system() {
  for (const char* name : {"SLURM_JOBID", "SLURM_JOB_ID", "SLURM_NODELIST", "PBS_JOBID",
                           "PBS_ENVIRONMENT", "LSB_JOBID", "PE_HOSTFILE"})
    ::unsetenv(name);
}

Command mpirun_command(const Fabric& fabric, const Command& program) {
  std::vector<std::string> hosts;
  hosts.reserve(fabric.host_count());
  for (int host = 0; host < fabric.host_count(); ++host) hosts.push_back(fabric.nodes[host].name);
  Command command{"mpirun", "--allow-run-as-root", "--bind-to", "none",
                  "--host", join(hosts, ","),      "-np",       std::to_string(hosts.size())};
  const auto parameters = std::to_array<std::pair<std::string, std::string>>({
      {"plm_rsh_agent",
       fmt::format("{} {}", (lab_folder / "crosstalk").string(), lab_agent_command)},
      {"plm_rsh_no_tree_spawn", "1"},
      {"orte_keep_fqdn_hostnames", "1"},
      {"oob_tcp_if_include", lab_management_nic},
      {"pml", "ob1"},
      {"btl", "tcp,self"},
      {"btl_tcp_if_include", lab_data_nic},
      // Each host believes that it has the machine's cores to itself.
      {"mpi_yield_when_idle", "1"},
      // Each daemon would share its topology at one address, and they sometimes crash doing so.
      {"rtc_hwloc_vmhole", "none"},
  });
  for (const auto& [name, value] : parameters)
    command.insert(command.end(), {"--mca", name, value});
  command.insert(command.end(), program.begin(), program.end());
  return command;
}

int run_inside(const Fabric& fabric, const fs::path& self, const Command& program) {
  take_identity(launcher_name);
  cover_file("/etc/hosts", hosts_file(fabric, launcher_name));
  // Open MPI splits the agent's path at spaces and colons, which this one has none of.
  fs::create_symlink(self, lab_folder / "crosstalk");
  const std::vector<Descriptor> spaces = build_network(fabric);
  for (int host = 0; host < fabric.host_count(); ++host) {
    const fs::path folder = host_folder(fabric.nodes[host].name);
    fs::create_directories(folder / "tmp");
    fs::create_symlink(path_of(spaces[host]), folder / "net");
  }
  set_variable("TMPDIR", lab_folder);
  forget_batch_system();
  const pid_t launcher = ::fork();
  require_call(launcher >= 0, "start mpirun");
  if (launcher == 0) become(mpirun_command(fabric, program));
  return supervise(launcher);
}

void check_request(const Fabric& fabric, const Command& program) {
  constexpr std::size_t most_nodes = 512;
  constexpr std::size_t most_cables = 4096;
  constexpr std::size_t longest_name = 63;
  if (fabric.nodes.size() > most_nodes || fabric.links.size() > most_cables)
    throw InputError(
        "the lab builds at most {} hosts and switches, and {} links; this fabric has {} and {}",
        most_nodes, most_cables, fabric.nodes.size(), fabric.links.size());
  for (const Fabric::Node& node : fabric.nodes) {
    const std::string name = lower(node.name);
    if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") != std::string::npos ||
        name.front() < 'a' || name.size() > longest_name || name == "localhost" ||
        name == launcher_name)
      throw InputError(
          "'{}' cannot name a host; use letters, digits and hyphens, beginning with a letter",
          node.name);
  }
  if (find_program(program.front()).empty())
    throw InputError("cannot find the program '{}'; give its path, such as build/crosstalk",
                     program.front());
  for (const auto& [tool, package] :
       {std::pair{"ip", "iproute2"}, {"tc", "iproute2"}, {"mpirun", "openmpi-bin"}})
    if (find_program(tool).empty())
      throw RunError("the lab needs {}; install the package {}", tool, package);
}

void warn_of_cpu_limit(const Fabric& fabric) {
  constexpr double bits_per_core = 1.5e9;
  const double cores = std::max(std::thread::hardware_concurrency(), 1U);
  const Rate total{fabric.slowest_host_link().bits_per_second * fabric.host_count()};
  if (total.bits_per_second > bits_per_core * cores)
    fmt::print(stderr,
               "crosstalk: warning: the hosts can send {} in all, and {} forward about {}; "
               "beyond that the lab measures the CPU. Lower the rate.\n",
               format_rate(total), counted(static_cast<int>(cores), "core"),
               format_rate({bits_per_core * cores}));
}

}  // namespace

int run_lab(const std::string& fabric_text, const Command& program) {
  const Fabric fabric = generate_fabric(fabric_text);
  check_request(fabric, program);
  warn_of_cpu_limit(fabric);
  set_variable(fabric_variable, fabric_text);
  set_variable(nic_variable, lab_data_nic);
  set_variable(lab_variable, "1");
  const fs::path self = fs::read_symlink("/proc/self/exe");
  return run_sandboxed([&] { return run_inside(fabric, self, program); });
}

void enter_lab_host(const std::string& host, const Command& words) {
  enter_network(open_network(host_folder(host) / "net"));
  take_identity(host);
  set_variable("TMPDIR", host_folder(host) / "tmp");
  become({"/bin/sh", "-c", join(words, " ")});
}

}  // namespace crosstalk
