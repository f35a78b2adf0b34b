#include "lab/roce/bond.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <array>

#include "core/text.hpp"
#include "lab/counters.hpp"
#include "lab/rdma_hosts.hpp"
#include "lab/roce/udp_wire.hpp"
#include "lab/sandbox.hpp"

namespace crosstalk::roce {
namespace {

namespace fs = std::filesystem;

const std::string& host_name_of(const Fabric& fabric, int nic) {
  return fabric.hosts[fabric.nics[nic].host].name;
}

}  // namespace

Bond::Bond(const Network& network, const Fabric& blueprint, int nic, const LabOptions& options,
           std::span<const LaneCounts> counts)
    : has_pauses_(options.lossless),
      counts_(counts),
      socket_(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)),
      traffic_(::open("/proc/self/net/dev", O_RDONLY | O_CLOEXEC)),
      speed_(interfaces_folder(host_name_of(blueprint, nic)) /
             network.layout().host_cable(nic).lower.name / "speed") {
  require_call(socket_ && traffic_, "watch a bond's members");
  const std::string& host = host_name_of(blueprint, nic);
  const std::string& bond = network.layout().host_cable(nic).lower.name;
  const fs::path interfaces = interfaces_folder(host);
  std::vector<std::string> names;
  for (const int link : network.layout().bonded_links(nic)) {
    const std::string& name = names.emplace_back(
        bond_member_name(blueprint.rail_of(nic), static_cast<int>(members_.size())));
    const fs::path folder = interfaces / name;
    const LinkDirection sending = direction_from(network.built().fabric, link, nic);
    const Layout::Cable& cable = network.layout().cables()[link];
    members_.push_back({(sending.is_up() ? cable.lower : cable.upper).name,
                        *blueprint.links[link].rate, sending, LiveFile(folder / "operstate"),
                        LiveFile(folder / "speed"), LiveFile(folder / "bonding_slave/state"),
                        LiveFile(nic_counters_folder(host) / name)});
    fs::create_directory_symlink("../" + bond, folder / "master");
    fs::create_directory_symlink("../" + name, interfaces / bond / ("lower_" + name));
  }
  write_attribute(interfaces / bond / "bonding/slaves", join(names, " "));
  write_attribute(interfaces / bond / "bonding/mode", "802.3ad 4");
  write_attribute(interfaces / bond / "bonding/xmit_hash_policy", "layer3+4 1");
  publish();
}

bool Bond::publish() {
  std::array<char, 4096> part{};
  std::string table;
  for (ssize_t size = 0;
       (size = ::pread(traffic_.get(), part.data(), part.size(), std::ssize(table))) > 0;)
    table.append(part.data(), size);
  Rate total;
  for (Member& member : members_) {
    const bool is_up = has_carrier(socket_, member.port);
    if (is_up) total.bits_per_second += member.stated_rate.bits_per_second;
    member.state.show(is_up ? "up" : "down");
    member.speed.show(is_up ? speed_text(member.stated_rate) : "-1");
    member.role.show(is_up ? "active" : "backup");
    // RoCE bypasses the kernel, so only the port's own counters show it.
    const auto [in, out] = byte_counts(table, member.port);
    member.statistics.show(fmt::format("{}rx_bytes_phy: {}\ntx_bytes_phy: {}",
                                       relay_statistics(counts_, {member.sending}, has_pauses_), in,
                                       out));
  }
  speed_.show(total.bits_per_second > 0 ? speed_text(total) : "-1");
  return total.bits_per_second > 0;
}

}  // namespace crosstalk::roce
