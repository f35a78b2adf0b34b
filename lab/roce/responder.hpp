#pragma once

#include <deque>

#include "lab/roce/packet.hpp"
#include "lab/roce/qp_context.hpp"

namespace crosstalk::roce {

/// The receiving half of an RC queue pair. It takes packets only in sequence.
class Responder {
 public:
  explicit Responder(QpContext& qp) : qp_(&qp) {}

  /// On entering RTR.
  void start() { expected_ = qp_->attributes.rq_psn; }
  void post(const PostReceive& receive) { receives_.push_back(receive); }
  /// Gives the acknowledgement to send, if there is one.
  std::optional<RocePacket> on_request(const RocePacket& packet);
  void flush();

 private:
  /// The one that is arriving.
  struct Message {
    RocePacket::Kind kind;
    ibv_sge target;  ///< of a write
    std::uint32_t received = 0;
  };

  [[nodiscard]] RocePacket answer(std::uint8_t code, std::uint64_t psn) const;
  [[nodiscard]] bool is_well_formed(const RocePacket& packet) const;
  // Each gives a syndrome.
  std::uint8_t take(const RocePacket& packet);
  std::uint8_t place_write(const RocePacket& packet);
  std::uint8_t place_send(const RocePacket& packet);
  void complete_oldest(ibv_wc completion);

  QpContext* qp_;
  std::deque<PostReceive> receives_;
  std::uint32_t retired_ = 0;
  std::uint64_t expected_ = 0;
  bool has_refused_ = false;  ///< the expected packet, so that those after it go unanswered
  std::optional<Message> message_;
};

}  // namespace crosstalk::roce
