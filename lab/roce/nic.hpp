#pragma once

#include <deque>
#include <map>

#include "lab/roce/dcqcn.hpp"
#include "lab/roce/infiniband_link.hpp"
#include "lab/roce/requester.hpp"
#include "lab/roce/responder.hpp"

namespace crosstalk::roce {

/// The network as a NIC's port sees it.
class Wire {
 public:
  virtual ~Wire() = default;

  virtual void send(const Datagram& datagram) = 0;
  /// Whether PFC holds back the class of this TOS byte.
  [[nodiscard]] virtual bool is_paused(std::uint8_t tos) const = 0;
  [[nodiscard]] virtual bool has_route_to(std::uint32_t address) const = 0;
};

struct NicSettings {
  Rate rate;  ///< over all its cables
  bool has_dcqcn = false;
  bool ignores_flow_label = false;
  int cables = 1;  ///< several under a bond
};

/// A NIC with one RoCE v2 or InfiniBand port. It makes no system call and reads no clock.
class Nic {
 public:
  Nic(const NicSettings& settings, PortState port, Wire& wire);

  /// Nothing for a command that gets no reply.
  std::optional<Reply> execute(DeviceContext& device, const NicCommand& command, Duration now);
  /// Ends the context's queue pairs, as when its process exits.
  void close(const DeviceContext& device);
  void receive(const Datagram& datagram, Duration now);
  /// Sends what is due, and gives when more will be.
  std::optional<Duration> transmit(Duration now);

  void set_link(bool is_up);
  [[nodiscard]] const PortState& port() const { return port_; }
  [[nodiscard]] const PortCounters& counters() const { return counters_; }

 private:
  struct Qp {
    Qp(const QpContext& made, const DcqcnParameters& dcqcn) : context(made), limiter(dcqcn) {}
    Qp(const Qp&) = delete;
    Qp& operator=(const Qp&) = delete;

    void flush_if_failed();

    QpContext context;
    Requester requester{context};
    Responder responder{context};
    ReactionPoint limiter;
    Duration limited_until{0};
    Duration next_cnp{0};       ///< the earliest time for one
    std::optional<int> member;  ///< of a bond, unless its hash chooses
  };

  struct Execution;

  int modify(Qp& qp, const ModifyQp& command);
  [[nodiscard]] Datagram datagram_from(const Qp& qp, std::vector<std::uint8_t> bytes) const;
  /// Null where no connected queue pair expects the packet. `headers` are InfiniBand's.
  Qp* receiver_of(const RocePacket& packet, const Datagram& datagram,
                  const std::optional<RouteHeaders>& headers);
  [[nodiscard]] std::uint8_t tos_of(const Qp& qp) const;
  [[nodiscard]] std::size_t counted_size(const Datagram& datagram) const;
  void notify_of_congestion(Qp& qp, Duration now);
  std::optional<Duration> expire_timers(Duration now);
  /// The next queue pair in turn among those that can send soonest, but not before `earliest`.
  std::pair<Qp*, Duration> arbitrate(Duration earliest, Duration now);
  /// Starts the next packet if one is due by `now`. Otherwise gives when one will be.
  std::optional<Duration> start_packet(Duration now);

  NicSettings settings_;
  DcqcnParameters dcqcn_;
  PortState port_;
  Wire& wire_;
  PortCounters counters_;
  int openings_ = 0;
  std::uint32_t last_handle_ = 0x100;
  std::map<std::uint32_t, Qp> pairs_;  ///< by number
  std::uint32_t last_served_ = 0;
  std::deque<std::pair<Duration, Datagram>> answers_;  ///< ACKs and CNPs, which go first
  std::optional<Datagram> leaving_;
  Duration free_at_{0};
};

}  // namespace crosstalk::roce
