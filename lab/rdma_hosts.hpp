#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lab/layout.hpp"

// What makes the lab's hosts look like hosts with RoCE NICs.
namespace crosstalk {

/// The library that stands in for libibverbs' provider. It is refused where it is not beside
/// `program`, or not where that is installed.
std::filesystem::path find_verbs_provider(const std::filesystem::path& program);

/// Each NIC's, over all its cables.
std::vector<Rate> port_rates(const Fabric& fabric);

/// Of a host's Nth NIC, in /sys/class/infiniband and in /sys/class/infiniband_verbs.
std::string rdma_device_name(int rail);
std::string verbs_device_name(int rail);

/// What the host will see as /sys/class/infiniband.
std::filesystem::path rdma_devices_folder(const std::string& host);

/// Makes each host's own /sys/class, and the speeds that its interfaces report.
void prepare_rdma_sysfs(const Fabric& blueprint, const Layout& layout);

/// Puts the host's devices, if it has any, in this process's own view of /sys.
void show_rdma_devices(const std::string& host);

}  // namespace crosstalk
