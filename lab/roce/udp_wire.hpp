#pragma once

#include <span>
#include <string>

#include "core/descriptor.hpp"
#include "lab/lanes.hpp"
#include "lab/layout.hpp"
#include "lab/roce/nic.hpp"

namespace crosstalk::roce {

/// `socket` is any in the interface's network namespace.
bool has_carrier(const Descriptor& socket, const std::string& interface);

/// A NIC's port on an interface of the network namespace that this is made in.
class UdpWire final : public Wire {
 public:
  /// `cables` are the relay's counts for the directions that the NIC sends on.
  UdpWire(const Layout::Port& port, Rate rate, std::vector<const LaneCounts*> cables,
          std::optional<InfinibandPort> infiniband);

  /// Lets a datagram name one of a bond's members. It must be called in the bond's namespace.
  void open_members();

  void send(const Datagram& datagram) override;
  [[nodiscard]] bool is_paused(std::uint8_t tos) const override;
  [[nodiscard]] bool has_route_to(std::uint32_t address) const override;

  [[nodiscard]] int descriptor() const { return in_.get(); }
  /// Nothing if none is waiting.
  std::optional<Datagram> receive();
  [[nodiscard]] PortState state() const;

 private:
  [[nodiscard]] Descriptor bound_socket(int type, int protocol, std::uint16_t port) const;

  std::string interface_;
  std::uint32_t address_;
  Rate rate_;
  std::vector<const LaneCounts*> cables_;
  std::optional<InfinibandPort> infiniband_;
  Descriptor in_;
  Descriptor out_;  ///< raw, since each queue pair has a source port of its own
  Descriptor router_;
  std::vector<Descriptor> members_;
};

}  // namespace crosstalk::roce
