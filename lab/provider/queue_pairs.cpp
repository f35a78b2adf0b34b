#include <algorithm>

#include "lab/provider/objects.hpp"

using namespace crosstalk::roce;

namespace {

/// mlx5 names its maker by the PCI vendor's number here.
constexpr std::uint32_t ece_vendor = 0x15b3;

bool is_modelled(ibv_wr_opcode opcode) {
  return opcode == IBV_WR_RDMA_WRITE || opcode == IBV_WR_RDMA_WRITE_WITH_IMM ||
         opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM;
}

int post_one(Qp& pair, const ibv_send_wr& request) {
  const ibv_qp_cap& room = pair.made.cap;
  if (pair.state != IBV_QPS_RTS && pair.state != IBV_QPS_ERR) return EINVAL;
  if (!is_modelled(request.opcode)) return EOPNOTSUPP;
  if (pair.sends.posted - pair.sends.retired >= room.max_send_wr ||
      static_cast<unsigned>(request.num_sge) > room.max_send_sge)
    return ENOMEM;
  PostSend command{
      .qp = pair.qp_num,
      .id = request.wr_id,
      .opcode = request.opcode,
      .is_signalled = pair.made.sq_sig_all != 0 || (request.send_flags & IBV_SEND_SIGNALED) != 0,
      .is_inline = (request.send_flags & IBV_SEND_INLINE) != 0,
      .immediate = request.imm_data,
      .remote_key = request.wr.rdma.rkey,
      .remote_address = request.wr.rdma.remote_addr};
  std::copy_n(request.sg_list, request.num_sge, command.from.entries.begin());
  if (command.is_inline) {
    if (command.from.length() > room.max_inline_data) return ENOMEM;
    std::uint8_t* next = command.inline_data.data();
    for (const ibv_sge& entry : command.from.entries)
      next = std::copy_n(reinterpret_cast<const std::uint8_t*>(entry.addr), entry.length, next);
  }
  ++pair.sends.posted;
  context_of(pair.context).post(command);
  return 0;
}

int post_one(Qp& pair, const ibv_recv_wr& request) {
  const ibv_qp_cap& room = pair.made.cap;
  if (pair.state == IBV_QPS_RESET || static_cast<unsigned>(request.num_sge) > room.max_recv_sge)
    return EINVAL;
  if (pair.receives.posted - pair.receives.retired >= room.max_recv_wr) return ENOMEM;
  PostReceive command{pair.qp_num, request.wr_id};
  std::copy_n(request.sg_list, request.num_sge, command.into.entries.begin());
  ++pair.receives.posted;
  context_of(pair.context).post(command);
  return 0;
}

template <class Request>
int post_all(ibv_qp* qp, Request* request, Request** refused) {
  const std::scoped_lock held(context_of(qp->context).lock);
  for (; request != nullptr; request = request->next)
    if (const int error = post_one(*static_cast<Qp*>(qp), *request)) {
      *refused = request;
      return error;
    }
  return 0;
}

void count_users(const ibv_qp& qp, int change) {
  static_cast<Domain*>(qp.pd)->users += change;
  static_cast<Cq*>(qp.send_cq)->users += change;
  static_cast<Cq*>(qp.recv_cq)->users += change;
}

}  // namespace

int crosstalk::roce::post_send(ibv_qp* qp, ibv_send_wr* request, ibv_send_wr** refused) {
  return post_all(qp, request, refused);
}

int crosstalk::roce::post_receive(ibv_qp* qp, ibv_recv_wr* request, ibv_recv_wr** refused) {
  return post_all(qp, request, refused);
}

ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* qp_init_attr) {
  const ibv_qp_init_attr& wanted = *qp_init_attr;
  if (wanted.qp_type != IBV_QPT_RC || wanted.srq != nullptr) return refuse_to_make(EOPNOTSUPP);
  if (wanted.send_cq == nullptr || wanted.recv_cq == nullptr ||
      std::max(wanted.cap.max_send_wr, wanted.cap.max_recv_wr) > max_queue_depth ||
      std::max(wanted.cap.max_send_sge, wanted.cap.max_recv_sge) > max_sge ||
      wanted.cap.max_inline_data > max_inline)
    return refuse_to_make(EINVAL);
  Context& context = context_of(pd->context);
  const std::scoped_lock held(context.lock);
  const Reply reply =
      context.call(CreateQp{pd->handle, wanted.send_cq->handle, wanted.recv_cq->handle});
  if (reply.error != 0) return nullptr;
  auto* pair = new Qp{{.context = pd->context,
                       .qp_context = wanted.qp_context,
                       .pd = pd,
                       .send_cq = wanted.send_cq,
                       .recv_cq = wanted.recv_cq,
                       .qp_num = reply.handle,
                       .state = IBV_QPS_RESET,
                       .qp_type = IBV_QPT_RC},
                      wanted};
  count_users(*pair, 1);
  return context.pairs[pair->qp_num] = pair;
}

int ibv_modify_qp(ibv_qp* qp, ibv_qp_attr* attr, int attr_mask) {
  Context& context = context_of(qp->context);
  const std::scoped_lock held(context.lock);
  ModifyQp command{qp->qp_num, attr_mask, *attr};
  if ((attr_mask & IBV_QP_AV) != 0 && attr->ah_attr.is_global != 0) {
    const auto source = gid_entry(qp->context, attr->ah_attr.grh.sgid_index);
    if (!source) return refuse(EINVAL);
    command.source = *source;
  }
  if (const int error = context.call(command).error) return error;
  if ((attr_mask & IBV_QP_STATE) != 0) qp->state = attr->qp_state;
  if (auto* pair = static_cast<Qp*>(qp); qp->state == IBV_QPS_RESET)
    pair->sends = pair->receives = {};
  return 0;
}

int ibv_query_qp(ibv_qp* qp, ibv_qp_attr* attr, int /*attr_mask*/, ibv_qp_init_attr* init_attr) {
  const Reply reply = context_of(qp->context).call(QueryQp{qp->qp_num});
  *init_attr = static_cast<Qp*>(qp)->made;
  *attr = reply.attributes;
  attr->cur_qp_state = attr->qp_state;
  attr->cap = init_attr->cap;
  return reply.error;
}

int ibv_destroy_qp(ibv_qp* qp) {
  auto* pair = static_cast<Qp*>(qp);
  Context& context = context_of(qp->context);
  const std::scoped_lock held(context.lock);
  if (pair->unacknowledged_events != 0) return refuse(EBUSY);
  context.call(DestroyQp{qp->qp_num});
  context.pairs.erase(qp->qp_num);
  count_users(*pair, -1);
  delete pair;
  return 0;
}

// The NIC takes part in ECE, and has none of its options: whatever is asked is reduced to 0.

int ibv_query_ece(ibv_qp* /*qp*/, ibv_ece* ece) {
  *ece = {.vendor_id = ece_vendor};
  return 0;
}

int ibv_set_ece(ibv_qp* /*qp*/, ibv_ece* ece) {
  return ece->vendor_id == ece_vendor && ece->comp_mask == 0 ? 0 : refuse(EINVAL);
}
