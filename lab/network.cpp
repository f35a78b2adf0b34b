#include "lab/network.hpp"

#include <fcntl.h>
#include <sched.h>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/process.hpp"
#include "lab/lid_routes.hpp"
#include "lab/relay.hpp"
#include "lab/sandbox.hpp"

namespace crosstalk {
namespace {

void run_ip(const std::string& commands) {
  if (!commands.empty()) run_tool({"ip", "-batch", "-"}, commands);
}

}  // namespace

Descriptor open_network(const std::filesystem::path& path) {
  Descriptor space(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  require_call(static_cast<bool>(space), "open a network namespace");
  return space;
}

void enter_network(const Descriptor& space) {
  require_call(::setns(space.get(), CLONE_NEWNET) == 0, "enter a network namespace");
}

Network::Network(const FaultyFabric& built, const LabOptions& options,
                 std::optional<LabSubnet> subnet)
    : built_(built), options_(options), layout_(built.fabric, options), subnet_(std::move(subnet)) {
  std::vector<std::string> paths;
  for (int space = 0; space <= layout_.space_count(); ++space) {
    require_call(::unshare(CLONE_NEWNET) == 0, "make a network namespace");
    spaces_.push_back(open_network());
    paths.push_back(path_of(space));
  }
  try {
    leave();
    run_ip(cabling_commands(built, options, layout_, paths));
    const auto setups = namespace_setups(built, options, layout_);
    for (int space = 0; space < std::ssize(spaces_); ++space) {
      enter(space);
      apply(setups[space]);
    }
    route_lids();
  } catch (const RunError& failure) {
    throw RunError(
        "{}\nThe lab needs the kernel's veth, bridge and sch_tbf modules, and policy routing for "
        "hosts with several NICs.",
        failure.what());
  }
  leave();
}

/// The lab's first process keeps it open.
std::string Network::path_of(int space) const {
  return fmt::format("/proc/1/fd/{}", spaces_[space].get());
}

void Network::apply(const NamespaceSetup& setup) {
  const std::filesystem::path settings = "/proc/sys/net";
  for (const auto& [name, value] : setup.settings)
    require_call(write_system_file(settings / name, value),
                 "set net/" + name + ", which needs Linux 5.14");
  for (const auto& [name, value] : setup.optional_settings)
    static_cast<void>(write_system_file(settings / name, value));
  run_ip(setup.ip_commands);
  if (setup.tc_commands.empty()) return;
  run_tool({"tc", "-batch", "-"}, setup.tc_commands);
  try {
    if (has_classes_) run_tool({"tc", "-batch", "-"}, setup.class_commands);
  } catch (const RunError&) {
    has_classes_ = false;
  }
}

void Network::route_lids() {
  if (!subnet_) return;
  for (const auto& [space, commands] :
       lid_forwarding_commands(built_.fabric, layout_, *subnet_, down_)) {
    enter(space);
    run_ip(commands);
  }
}

void Network::set_links_down(const std::set<int>& down) {
  for (int link = 0; link < std::ssize(built_.fabric.links); ++link) {
    if (down.contains(link) == down_.contains(link)) continue;
    const char* state = down.contains(link) ? "down" : "up";
    if (is_relayed(built_, options_, link)) {
      enter(layout_.space_count());
      run_ip(fmt::format("link set {1} {0}\nlink set {2} {0}\n", state,
                         relay_port(LinkDirection::up(link)),
                         relay_port(LinkDirection::down(link))));
    } else {
      // The other end loses its carrier, and keeps its routes.
      const Layout::Port& port = layout_.cables()[link].upper;
      enter(port.space);
      run_ip(fmt::format("link set {} {}\n", port.name, state));
    }
  }
  down_ = down;
  for (const auto& [space, commands] : forwarding_commands(built_.fabric, layout_, down)) {
    enter(space);
    run_ip(commands);
  }
  route_lids();
  leave();
}

}  // namespace crosstalk
