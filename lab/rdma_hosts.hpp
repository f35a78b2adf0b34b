#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lab/layout.hpp"

// What makes the lab's hosts look like hosts with RDMA NICs.
namespace crosstalk {

/// Each NIC's, over all its cables.
std::vector<Rate> port_rates(const Fabric& fabric);

/// In /sys/class/infiniband.
std::string rdma_device_name(const Fabric& fabric, const Layout& layout, int nic);
/// Of a host's Nth NIC, in /sys/class/infiniband_verbs.
std::string verbs_device_name(int rail);
std::string bond_member_name(int rail, int member);

/// As an interface's `speed` gives it: whole megabits, or -1.
std::string speed_text(Rate rate);

/// What a host that has a bond will see as /sys/class/net.
std::filesystem::path interfaces_folder(const std::string& host);

/// What the host will see as /sys/class/infiniband.
std::filesystem::path rdma_devices_folder(const std::string& host);

/// Makes each host's own /sys/class, and the speeds that its interfaces report.
void prepare_rdma_sysfs(const Fabric& blueprint, const Layout& layout);

/// Puts the host's devices, if it has any, in this process's own view of /sys.
void show_rdma_devices(const std::string& host);

}  // namespace crosstalk
