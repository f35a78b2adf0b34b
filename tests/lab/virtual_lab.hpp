#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "lab/lanes.hpp"
#include "lab/roce/nic.hpp"
#include "lab/subnet.hpp"
#include "topology/fabric_routes.hpp"

namespace crosstalk::roce {

/// The lab's NICs and queues on a clock of their own, with no process, socket or kernel.
class VirtualLab {
 public:
  /// One end of a connection, with its own memory and completion queue.
  class End final : public HostProcess {
   public:
    End(VirtualLab& lab, int nic, Bytes memory_size);

    /// To the same offset at the peer. With `immediate` it takes a receive there.
    void post_write(Bytes size, std::optional<std::uint32_t> immediate = std::nullopt);
    void post_receive();
    /// All so far.
    const std::vector<ibv_wc>& completions();

    bool read(std::uint64_t address, std::span<std::uint8_t> into) override;
    bool write(std::uint64_t address, std::span<const std::uint8_t> from) override;
    void signal(int /*pipe*/, Event event) override { events.push_back(event.type); }

    std::vector<std::uint8_t> memory;
    std::vector<ibv_event_type> events;
    End* peer = nullptr;

   private:
    friend class VirtualLab;

    Reply call(const NicCommand& command);

    VirtualLab& lab_;
    int nic_;
    DeviceContext context_{*this};
    std::array<Cqe, 64> ring_{};
    std::uint64_t consumed_ = 0;
    std::vector<ibv_wc> completions_;
    std::uint32_t key_ = 0;
    std::uint32_t qp_ = 0;
  };

  VirtualLab(const std::string& fabric, const LabOptions& options);

  /// On InfiniBand it addresses first LIDs, with no GRH.
  /// Gives the end on NIC `from`. `adjust` may change the attributes of both.
  End& connect(
      int from, int to, Bytes memory_size,
      const std::function<void(ibv_qp_attr&)>& adjust = [](ibv_qp_attr&) {});
  /// Calls `meanwhile` as often as the lab's processes wake.
  void run(
      Duration length, const std::function<void()>& meanwhile = [] {});

  [[nodiscard]] Duration now() const { return now_; }
  [[nodiscard]] const PortCounters& counters(int nic) const { return ports_[nic].nic.counters(); }
  /// That all NICs have received.
  [[nodiscard]] std::int64_t pause_frames() const;

  /// It sees each packet that a NIC sends, and the packet is lost if it gives false.
  std::function<bool(int nic, const Datagram&)> tap = [](int, const Datagram&) { return true; };

 private:
  struct Port final : Wire {
    Port(VirtualLab& owner, int index, const NicSettings& settings);

    void send(const Datagram& datagram) override;
    [[nodiscard]] bool is_paused(std::uint8_t tos) const override;
    [[nodiscard]] bool has_route_to(std::uint32_t /*address*/) const override { return true; }

    VirtualLab& lab;
    int number;
    LinkDirection uplink;  ///< the direction that it sends on
    Rate rate;
    Nic nic;
  };

  struct Journey {
    Datagram datagram;
    int from;
    Path path;
  };

  [[nodiscard]] PortState state_of(int nic) const;
  /// On InfiniBand the nearest NIC gets a LID that is nobody's, as by a faulty forwarding table.
  [[nodiscard]] int receiver_of(const Datagram& datagram) const;
  void forward(LinkDirection direction, Packet& packet);

  FaultyFabric built_;
  std::optional<LabSubnet> subnet_;
  Routes routes_{built_.fabric};
  std::vector<LaneCounts> counts_;
  Lanes lanes_;
  std::deque<Port> ports_;
  std::deque<End> ends_;
  std::map<std::uint64_t, Journey> journeys_;  ///< by the number that a packet's bytes begin with
  std::uint64_t sent_ = 0;
  std::vector<std::pair<LinkDirection, Packet>> arriving_;  ///< at the queues of these directions
  Duration now_ = std::chrono::seconds(1);
};

}  // namespace crosstalk::roce
