#pragma once

#include <list>
#include <map>

#include "lab/network.hpp"
#include "lab/roce/bond.hpp"
#include "lab/roce/device_files.hpp"
#include "lab/roce/process_memory.hpp"
#include "lab/roce/udp_wire.hpp"

namespace crosstalk::roce {

/// Runs all the NICs of a lab. It is a process apart from the ranks, so that a NIC goes on
/// acknowledging for a rank that has stopped, and serves any number of them.
class NicServer {
 public:
  NicServer(const Network& network, const Fabric& blueprint, const LabOptions& options,
            std::span<const LaneCounts> counts);

  /// Never returns.
  void run();

 private:
  struct Device {
    Device(UdpWire port, const NicSettings& settings, DeviceFiles sysfs, Descriptor socket);

    UdpWire wire;
    Nic nic;
    DeviceFiles files;
    Descriptor listener;
    std::optional<Bond> bond;
    LinkDirection sending;  ///< on its first cable
    std::optional<Duration> due;
  };

  /// A process that has a device open.
  struct Client {
    Client(Device& opened, Descriptor connection, pid_t process)
        : device(opened), socket(std::move(connection)), memory(process) {}

    Device& device;
    Descriptor socket;
    ProcessMemory memory;
    DeviceContext context{memory};
  };

  void add_device(const Network& network, const Fabric& blueprint, const LabOptions& options,
                  const Adjacency& adjacency, int nic);
  void watch(int descriptor);
  void accept_client(Device& device);
  void serve_commands(int descriptor, Duration now);
  void serve_ready(Duration wait);
  void update_ports();

  std::span<const LaneCounts> counts_;
  Descriptor poller_;
  std::list<Device> devices_;
  // By descriptor:
  std::map<int, Device*> listeners_;
  std::map<int, Device*> wires_;
  std::map<int, Client> clients_;
};

}  // namespace crosstalk::roce
