#include "lab/roce/responder.hpp"

#include <arpa/inet.h>

#include <utility>

namespace crosstalk::roce {

RocePacket Responder::answer(std::uint8_t code, std::uint64_t psn) const {
  return {.kind = RocePacket::Kind::acknowledge,
          .qp = qp_->attributes.dest_qp_num,
          .psn = static_cast<std::uint32_t>(psn & psn_mask),
          .syndrome = code};
}

std::optional<RocePacket> Responder::on_request(const RocePacket& packet) {
  const std::int32_t ahead = psn_distance(expected_, packet.psn);
  if (ahead > 0) {
    if (std::exchange(has_refused_, true)) return std::nullopt;
    ++qp_->counters.out_of_sequence;
    return answer(syndrome::sequence_error, expected_);
  }
  if (ahead < 0) {
    ++qp_->counters.duplicate_request;
  } else {
    const std::uint8_t code = take(packet);
    has_refused_ = code != syndrome::ack;
    if (has_refused_) return answer(code, expected_);
    ++expected_;
  }
  if (!packet.wants_ack) return std::nullopt;
  return answer(syndrome::ack, expected_ - 1);
}

/// Two ends with different path MTUs fail here.
bool Responder::is_well_formed(const RocePacket& packet) const {
  const bool follows = packet.is_first ? !message_ : message_ && message_->kind == packet.kind;
  return follows && (packet.is_last ? packet.payload.size() <= qp_->mtu()
                                    : packet.payload.size() == qp_->mtu());
}

std::uint8_t Responder::take(const RocePacket& packet) {
  if (!is_well_formed(packet)) {
    qp_->fail(IBV_EVENT_QP_REQ_ERR);
    return syndrome::invalid_request;
  }
  const bool is_write = packet.kind == RocePacket::Kind::write;
  const bool takes_receive = !is_write || packet.immediate;
  if (takes_receive && receives_.empty()) {
    ++qp_->counters.out_of_buffer;
    return syndrome::rnr | qp_->attributes.min_rnr_timer;
  }
  if (packet.is_first) message_ = {packet.kind, {packet.address, packet.length, packet.key}};
  const std::uint8_t code = is_write ? place_write(packet) : place_send(packet);
  if (code != syndrome::ack) return code;
  message_->received += static_cast<std::uint32_t>(packet.payload.size());
  if (!packet.is_last) return code;
  if (is_write) ++qp_->counters.rx_write_requests;
  if (takes_receive)
    complete_oldest({.opcode = is_write ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV,
                     .byte_len = message_->received,
                     .imm_data = htonl(packet.immediate.value_or(0)),
                     .wc_flags = packet.immediate ? unsigned{IBV_WC_WITH_IMM} : 0});
  message_.reset();
  return code;
}

/// An empty write's key and address are not checked.
std::uint8_t Responder::place_write(const RocePacket& packet) {
  if ((qp_->attributes.qp_access_flags & IBV_ACCESS_REMOTE_WRITE) != 0 &&
      qp_->device.scatter(qp_->made.domain, {{message_->target}}, message_->received,
                          packet.payload, IBV_ACCESS_REMOTE_WRITE))
    return syndrome::ack;
  qp_->fail(IBV_EVENT_QP_ACCESS_ERR);
  return syndrome::access_error;
}

std::uint8_t Responder::place_send(const RocePacket& packet) {
  const ScatterList& into = receives_.front().into;
  if (message_->received + packet.payload.size() > into.length()) {
    complete_oldest({.status = IBV_WC_LOC_LEN_ERR});
    return syndrome::invalid_request;
  }
  if (qp_->device.scatter(qp_->made.domain, into, message_->received, packet.payload,
                          IBV_ACCESS_LOCAL_WRITE))
    return syndrome::ack;
  complete_oldest({.status = IBV_WC_LOC_PROT_ERR});
  return syndrome::operation_error;
}

void Responder::complete_oldest(ibv_wc completion) {
  completion.wr_id = receives_.front().id;
  receives_.pop_front();
  qp_->complete({.completion = completion, .retired = ++retired_});
}

void Responder::flush() {
  while (!receives_.empty()) complete_oldest({.status = IBV_WC_WR_FLUSH_ERR});
}

}  // namespace crosstalk::roce
