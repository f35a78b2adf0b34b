#include "lab/roce/nic_server.hpp"

#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>

#include <algorithm>

#include "core/error.hpp"
#include "lab/rdma_hosts.hpp"
#include "lab/sandbox.hpp"

namespace crosstalk::roce {
namespace {

using namespace std::chrono_literals;

Duration steady_time() { return std::chrono::steady_clock::now().time_since_epoch(); }

Descriptor listen_for(const std::string& device) {
  Descriptor listener(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const sockaddr_un address = command_socket_of(device);
  require_call(listener &&
                   ::bind(listener.get(), reinterpret_cast<const sockaddr*>(&address),
                          sizeof address) == 0 &&
                   ::listen(listener.get(), SOMAXCONN) == 0,
               "open the command socket of " + device);
  return listener;
}

/// A link's timer fires on the CPU that set it. Were packets sent from several CPUs, some would
/// overtake others, and go-back-N would take that for loss.
void stay_on_this_cpu() {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(::sched_getcpu(), &cpus);
  ::sched_setaffinity(0, sizeof cpus, &cpus);
}

}  // namespace

NicServer::Device::Device(UdpWire port, const NicSettings& settings, DeviceFiles sysfs,
                          Descriptor socket)
    : wire(std::move(port)),
      nic(settings, wire.state(), wire),
      files(std::move(sysfs)),
      listener(std::move(socket)) {}

NicServer::NicServer(const Network& network, const Fabric& blueprint, const LabOptions& options,
                     std::span<const LaneCounts> counts)
    : poller_(::epoll_create1(EPOLL_CLOEXEC)) {
  const Fabric& fabric = network.built().fabric;
  const Adjacency adjacency(fabric);
  const std::vector<Rate> rates = port_rates(fabric);
  const std::vector<Rate> stated_rates = port_rates(blueprint);
  for (int nic = 0; nic < fabric.nic_count(); ++nic) {
    const Layout::Port& port = network.layout().host_cable(nic).lower;
    network.enter(port.space);
    std::vector<const LaneCounts*> cables;
    for (const auto& neighbour : adjacency.all(nic))
      cables.push_back(&counts[direction_from(fabric, neighbour.link, nic).index()]);
    UdpWire wire(port, rates[nic], std::move(cables));
    const std::string name = rdma_device_name(fabric.rail_of(nic));
    DeviceFiles files(rdma_devices_folder(fabric.hosts[fabric.nics[nic].host].name) / name,
                      lab_folder / "drafts" / std::to_string(nic), port.name, stated_rates[nic],
                      wire.state());
    Device& device = devices_.emplace_back(
        std::move(wire), NicSettings{rates[nic], options.ecn, network.built().ignores_flow_label},
        std::move(files), listen_for(verbs_device_name(fabric.rail_of(nic))));
    listeners_[device.listener.get()] = wires_[device.wire.descriptor()] = &device;
    watch(device.listener.get());
    watch(device.wire.descriptor());
  }
  network.leave();
}

void NicServer::watch(int descriptor) {
  epoll_event wanted{.events = EPOLLIN, .data = {.fd = descriptor}};
  require_call(::epoll_ctl(poller_.get(), EPOLL_CTL_ADD, descriptor, &wanted) == 0,
               "poll an RDMA NIC");
}

void NicServer::accept_client(Device& device) {
  Descriptor socket(::accept4(device.listener.get(), nullptr, nullptr, SOCK_NONBLOCK));
  ucred peer{};
  socklen_t size = sizeof peer;
  require_call(::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0,
               "open an RDMA NIC for a process");
  const int descriptor = socket.get();
  watch(descriptor);
  clients_.try_emplace(descriptor, device, std::move(socket), peer.pid);
}

void NicServer::serve_commands(int descriptor, Duration now) {
  Client& client = clients_.at(descriptor);
  Nic& nic = client.device.nic;
  client.device.due = now;
  NicCommand command;
  ssize_t size = 0;
  while ((size = ::recv(descriptor, &command, sizeof command, 0)) == sizeof command)
    if (const auto reply = nic.execute(client.context, command, now))
      ::send(descriptor, &*reply, sizeof *reply, MSG_NOSIGNAL);
  if (size < 0 && errno == EAGAIN) return;
  nic.close(client.context);
  clients_.erase(descriptor);
}

void NicServer::serve_ready(Duration wait) {
  // Before Linux 5.11 and glibc 2.35, epoll itself waits only for whole milliseconds.
  pollfd any{poller_.get(), POLLIN, 0};
  const timespec poll_timeout{0, wait.count()};
  if (::ppoll(&any, 1, &poll_timeout, nullptr) <= 0) return;
  std::array<epoll_event, 1024> events;
  const int count = ::epoll_wait(poller_.get(), events.data(), events.size(), 0);
  const auto ready = std::span(events).first(std::max(count, 0));
  const Duration now = steady_time();
  // Commands first: a receive that was posted before a packet came must be there for it.
  for (const epoll_event& event : ready) {
    const int descriptor = event.data.fd;
    if (clients_.contains(descriptor)) serve_commands(descriptor, now);
  }
  for (const epoll_event& event : ready) {
    const int descriptor = event.data.fd;
    if (listeners_.contains(descriptor)) accept_client(*listeners_[descriptor]);
    if (!wires_.contains(descriptor)) continue;
    Device& device = *wires_[descriptor];
    device.due = now;
    while (const auto datagram = device.wire.receive()) device.nic.receive(*datagram, now);
  }
}

void NicServer::update_ports() {
  for (Device& device : devices_) {
    const bool is_up = device.wire.state().is_up;
    const bool has_changed = is_up != device.nic.port().is_up;
    device.nic.set_link(is_up);
    device.files.publish(device.nic.port(), device.nic.counters());
    if (!has_changed) continue;
    for (const auto& [descriptor, client] : clients_)
      if (&client.device == &device)
        client.context.raise({.type = is_up ? IBV_EVENT_PORT_ACTIVE : IBV_EVENT_PORT_ERR});
  }
}

void NicServer::run() {
  stay_on_this_cpu();
  for (Duration next_update{0};;) {
    const Duration now = steady_time();
    if (now >= next_update) {
      update_ports();
      next_update = now + 10ms;
    }
    Duration wake = next_update;
    for (Device& device : devices_) {
      if (device.due && *device.due <= now) device.due = device.nic.transmit(now);
      wake = std::min(wake, device.due.value_or(wake));
    }
    serve_ready(std::max(wake - steady_time(), 0ns));
  }
}

}  // namespace crosstalk::roce
