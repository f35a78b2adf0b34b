#include "lab/roce/qp_transitions.hpp"

#include <algorithm>

#include "lab/roce/packet.hpp"

namespace crosstalk::roce {
namespace {

struct Transition {
  ibv_qp_state from;
  ibv_qp_state to;
  int required;
  int optional;
};

constexpr int port_attributes = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
constexpr int live_attributes = IBV_QP_CUR_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_MIN_RNR_TIMER;

/// The specification's table for RC, without alternate paths and draining.
constexpr auto transitions = std::to_array<Transition>({
    {IBV_QPS_RESET, IBV_QPS_INIT, port_attributes, 0},
    {IBV_QPS_INIT, IBV_QPS_INIT, 0, port_attributes},
    {IBV_QPS_INIT, IBV_QPS_RTR,
     IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
         IBV_QP_MIN_RNR_TIMER,
     IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX},
    {IBV_QPS_RTR, IBV_QPS_RTS,
     IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC,
     live_attributes},
    {IBV_QPS_RTS, IBV_QPS_RTS, 0, live_attributes},
});

bool is_allowed(ibv_qp_state from, ibv_qp_state to, int mask) {
  mask &= ~IBV_QP_STATE;
  if (to == IBV_QPS_RESET || to == IBV_QPS_ERR)
    return mask == 0 && (to == IBV_QPS_RESET || from != IBV_QPS_RESET);
  return std::ranges::any_of(transitions, [&](const Transition& each) {
    return each.from == from && each.to == to && (mask & ~each.optional) == each.required;
  });
}

bool is_possible(const ibv_qp_attr& attributes) {
  const ibv_ah_attr& path = attributes.ah_attr;
  const bool is_connected = attributes.qp_state == IBV_QPS_RTR;
  // RoCE has no addresses but those of the global route header.
  if (is_connected && (path.is_global == 0 || path.port_num != 1 ||
                       attributes.path_mtu < IBV_MTU_256 || attributes.path_mtu > IBV_MTU_4096))
    return false;
  return (attributes.port_num == 1 || attributes.qp_state == IBV_QPS_RESET) &&
         attributes.pkey_index == 0 && attributes.timeout < 32 && attributes.min_rnr_timer < 32 &&
         attributes.retry_cnt < 8 && attributes.rnr_retry < 8 &&
         attributes.max_rd_atomic <= max_reads && attributes.max_dest_rd_atomic <= max_reads;
}

}  // namespace

std::optional<ibv_qp_attr> modified(ibv_qp_attr attributes, const ModifyQp& command) {
  const ibv_qp_state from = attributes.qp_state;
  const auto copy = [&](ibv_qp_attr_mask bit, auto ibv_qp_attr::*field) {
    if ((command.mask & bit) != 0) attributes.*field = command.attributes.*field;
  };
  copy(IBV_QP_STATE, &ibv_qp_attr::qp_state);
  copy(IBV_QP_PKEY_INDEX, &ibv_qp_attr::pkey_index);
  copy(IBV_QP_PORT, &ibv_qp_attr::port_num);
  copy(IBV_QP_ACCESS_FLAGS, &ibv_qp_attr::qp_access_flags);
  copy(IBV_QP_AV, &ibv_qp_attr::ah_attr);
  copy(IBV_QP_PATH_MTU, &ibv_qp_attr::path_mtu);
  copy(IBV_QP_DEST_QPN, &ibv_qp_attr::dest_qp_num);
  copy(IBV_QP_RQ_PSN, &ibv_qp_attr::rq_psn);
  copy(IBV_QP_SQ_PSN, &ibv_qp_attr::sq_psn);
  copy(IBV_QP_MAX_DEST_RD_ATOMIC, &ibv_qp_attr::max_dest_rd_atomic);
  copy(IBV_QP_MAX_QP_RD_ATOMIC, &ibv_qp_attr::max_rd_atomic);
  copy(IBV_QP_MIN_RNR_TIMER, &ibv_qp_attr::min_rnr_timer);
  copy(IBV_QP_TIMEOUT, &ibv_qp_attr::timeout);
  copy(IBV_QP_RETRY_CNT, &ibv_qp_attr::retry_cnt);
  copy(IBV_QP_RNR_RETRY, &ibv_qp_attr::rnr_retry);
  attributes.rq_psn &= psn_mask;
  attributes.sq_psn &= psn_mask;
  if (!is_allowed(from, attributes.qp_state, command.mask) || !is_possible(attributes))
    return std::nullopt;
  return attributes.qp_state == IBV_QPS_RESET ? ibv_qp_attr{} : attributes;
}

}  // namespace crosstalk::roce
