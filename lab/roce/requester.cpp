#include "lab/roce/requester.hpp"

#include <arpa/inet.h>

#include <algorithm>

namespace crosstalk::roce {
namespace {

bool is_write(const PostSend& request) {
  return request.opcode == IBV_WR_RDMA_WRITE || request.opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

bool has_immediate(const PostSend& request) {
  return request.opcode == IBV_WR_SEND_WITH_IMM || request.opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

/// The specification's table: 10, 20, 30, 40, 60, 80, 120 µs and so on, with code 0 the longest.
Duration rnr_delay(int code) {
  if (code == 0) code = 32;
  return std::chrono::microseconds((code % 2 == 0 || code == 1 ? 10 : 15) << (code / 2));
}

}  // namespace

void Requester::start() {
  unacknowledged_ = next_ = end_sent_ = end_asked_ = end_posted_ = qp_->attributes.sq_psn;
}

void Requester::post(const PostSend& request, Duration now) {
  if (next_ == end_posted_) ready_since_ = std::max(ready_since_, now);
  const std::uint64_t packets = (request.from.length() + qp_->mtu() - 1) / qp_->mtu();
  const std::uint64_t first = end_posted_;
  end_posted_ += std::max<std::uint64_t>(packets, 1);
  queue_.push_back({request, first, end_posted_});
}

std::optional<Duration> Requester::ready_at() const {
  if (queue_.empty() || next_ == end_posted_ || next_ - unacknowledged_ >= window ||
      awaits_earlier_)
    return std::nullopt;
  return ready_since_;
}

std::optional<std::vector<std::uint8_t>> Requester::next_packet(Duration now) {
  constexpr std::uint64_t packets_per_ack = 16;
  const Wqe& wqe = *std::ranges::upper_bound(queue_, next_, {}, &Wqe::end_psn);
  const PostSend& request = wqe.request;
  const std::uint64_t length = request.from.length();
  const std::uint64_t offset = (next_ - wqe.first_psn) * qp_->mtu();
  std::array<std::uint8_t, bytes_in(IBV_MTU_4096)> buffer;
  const auto payload =
      std::span(buffer).first(std::min<std::uint64_t>(length - offset, qp_->mtu()));
  if (request.is_inline) {
    std::copy_n(request.inline_data.begin() + offset, payload.size(), payload.begin());
  } else if (length > max_message ||
             !qp_->device.gather(qp_->made.domain, request.from, offset, payload)) {
    fail_locally(wqe, length > max_message ? IBV_WC_LOC_LEN_ERR : IBV_WC_LOC_PROT_ERR);
    return std::nullopt;
  }
  RocePacket packet{.kind = is_write(request) ? RocePacket::Kind::write : RocePacket::Kind::send,
                    .qp = qp_->attributes.dest_qp_num,
                    .psn = static_cast<std::uint32_t>(next_ & psn_mask),
                    .is_first = next_ == wqe.first_psn,
                    .is_last = next_ + 1 == wqe.end_psn,
                    .address = request.remote_address,
                    .key = request.remote_key,
                    .length = static_cast<std::uint32_t>(length),
                    .payload = payload};
  if (packet.is_last && has_immediate(request)) packet.immediate = ntohl(request.immediate);
  end_sent_ = std::max(end_sent_, ++next_);
  packet.wants_ack = packet.is_last || next_ % packets_per_ack == 0;
  if (packet.wants_ack) end_asked_ = next_;
  if (!ack_deadline_) restart_timer(now);
  return encode(packet);
}

/// Completions come in order, so those before it must end first.
void Requester::fail_locally(const Wqe& wqe, ibv_wc_status status) {
  if (&wqe == &queue_.front())
    complete_oldest(status);
  else
    awaits_earlier_ = true;
}

void Requester::complete_oldest(ibv_wc_status status) {
  const PostSend& request = queue_.front().request;
  ++retired_;
  if (request.is_signalled || status != IBV_WC_SUCCESS)
    qp_->complete({.completion = {.wr_id = request.id,
                                  .status = status,
                                  .opcode = is_write(request) ? IBV_WC_RDMA_WRITE : IBV_WC_SEND},
                   .retired = retired_,
                   .is_send = true});
  queue_.pop_front();
}

void Requester::flush() {
  while (!queue_.empty()) complete_oldest(IBV_WC_WR_FLUSH_ERR);
  ack_deadline_.reset();
}

/// The timer runs only while an acknowledgement is owed. A timeout of 0 means none.
void Requester::restart_timer(Duration now) {
  ack_deadline_.reset();
  if (end_asked_ > unacknowledged_ && qp_->attributes.timeout != 0)
    ack_deadline_ = now + Duration(4096LL << qp_->attributes.timeout);
}

void Requester::retire_up_to(std::uint64_t psn, Duration now) {
  if (psn == unacknowledged_) return;
  if (!ready_at()) ready_since_ = std::max(ready_since_, now);
  unacknowledged_ = psn;
  next_ = std::max(next_, psn);
  retries_ = rnr_retries_ = 0;
  awaits_earlier_ = false;
  restart_timer(now);
  while (!queue_.empty() && queue_.front().end_psn <= psn) complete_oldest(IBV_WC_SUCCESS);
}

void Requester::go_back(Duration when) {
  next_ = end_asked_ = unacknowledged_;
  ready_since_ = when;
  awaits_earlier_ = false;
  ack_deadline_.reset();
}

void Requester::retry(Duration now) {
  go_back(now);
  if (retries_++ < qp_->attributes.retry_cnt) return;
  ++qp_->counters.req_transport_retries_exceeded;
  complete_oldest(IBV_WC_RETRY_EXC_ERR);
}

void Requester::on_timeout(Duration now) {
  ++qp_->counters.local_ack_timeout_err;
  retry(now);
}

void Requester::wait_for_receiver(int timer_code, Duration now) {
  constexpr int without_end = 7;
  ++qp_->counters.rnr_nak_retry_err;
  go_back(now + rnr_delay(timer_code));
  retries_ = 0;
  const int allowed = qp_->attributes.rnr_retry;
  if (allowed == without_end || rnr_retries_++ < allowed) return;
  ++qp_->counters.req_rnr_retries_exceeded;
  complete_oldest(IBV_WC_RNR_RETRY_EXC_ERR);
}

void Requester::on_acknowledge(const RocePacket& packet, Duration now) {
  const std::int32_t ahead = psn_distance(unacknowledged_, packet.psn);
  const std::uint64_t psn = unacknowledged_ + ahead;
  if (ahead < 0 || psn >= end_sent_) return;
  if (packet.syndrome < syndrome::rnr) return retire_up_to(psn + 1, now);
  // A NAK acknowledges all before the packet that it names.
  retire_up_to(psn, now);
  if (packet.syndrome < syndrome::sequence_error)
    return wait_for_receiver(packet.syndrome & 0x1f, now);
  switch (packet.syndrome) {
    case syndrome::sequence_error:
      ++qp_->counters.packet_seq_err;
      return retry(now);
    case syndrome::invalid_request:
      return complete_oldest(IBV_WC_REM_INV_REQ_ERR);
    case syndrome::access_error:
      return complete_oldest(IBV_WC_REM_ACCESS_ERR);
    default:
      return complete_oldest(IBV_WC_REM_OP_ERR);
  }
}

}  // namespace crosstalk::roce
