#pragma once

#include <deque>

#include "core/units.hpp"
#include "lab/roce/packet.hpp"
#include "lab/roce/qp_context.hpp"

namespace crosstalk::roce {

/// The sending half of an RC queue pair: it cuts work requests into packets, and goes back N when
/// one is lost or refused.
class Requester {
 public:
  /// The packets that may be unacknowledged. It is Soft-RoCE's limit.
  static constexpr std::uint64_t window = 128;

  explicit Requester(QpContext& qp) : qp_(&qp) {}

  /// On entering RTS.
  void start();
  void post(const PostSend& request, Duration now);
  /// Since when it has had a packet to send, or when it will. Nothing while it awaits the peer.
  [[nodiscard]] std::optional<Duration> ready_at() const;
  /// Nothing if the request fails instead.
  std::optional<std::vector<std::uint8_t>> next_packet(Duration now);
  void on_acknowledge(const RocePacket& packet, Duration now);
  [[nodiscard]] std::optional<Duration> ack_deadline() const { return ack_deadline_; }
  void on_timeout(Duration now);
  void flush();

 private:
  struct Wqe {
    PostSend request;
    std::uint64_t first_psn;
    std::uint64_t end_psn;
  };

  void complete_oldest(ibv_wc_status status);
  void fail_locally(const Wqe& wqe, ibv_wc_status status);
  void retire_up_to(std::uint64_t psn, Duration now);
  void restart_timer(Duration now);
  void go_back(Duration when);
  void retry(Duration now);
  void wait_for_receiver(int timer_code, Duration now);

  QpContext* qp_;
  std::deque<Wqe> queue_;
  std::uint32_t retired_ = 0;
  // Sequence numbers, which do not wrap here:
  std::uint64_t unacknowledged_ = 0;
  std::uint64_t next_ = 0;
  std::uint64_t end_sent_ = 0;
  std::uint64_t end_asked_ = 0;  ///< after the last packet that asked for an acknowledgement
  std::uint64_t end_posted_ = 0;

  Duration ready_since_{0};
  bool awaits_earlier_ = false;  ///< the next request is faulty, and will fail in its turn
  std::optional<Duration> ack_deadline_;
  int retries_ = 0;
  int rnr_retries_ = 0;
};

}  // namespace crosstalk::roce
