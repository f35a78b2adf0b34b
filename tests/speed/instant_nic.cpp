// libibverbs' entry points, for a NIC that completes every request as it is posted and copies
// nothing. Each queue pair is connected to itself.
#include <infiniband/verbs.h>

#include <cerrno>
#include <cstdint>

#include "bench/fifo.hpp"

#undef ibv_query_port
#undef ibv_get_device_list

namespace {

struct InstantCqe {
  std::uint64_t id;
  ibv_wc_opcode opcode;
};

struct InstantQueue : ibv_cq {
  crosstalk::Fifo<InstantCqe> completions;
};

struct InstantPair : ibv_qp {
  crosstalk::Fifo<std::uint64_t> receives;
};

int send_at_once(ibv_qp* qp, ibv_send_wr* request, ibv_send_wr** /*refused*/) {
  auto& completions = static_cast<InstantQueue*>(qp->send_cq)->completions;
  auto& receives = static_cast<InstantPair*>(qp)->receives;
  for (; request != nullptr; request = request->next) {
    if (request->opcode == IBV_WR_RDMA_WRITE_WITH_IMM) {
      if (receives.empty()) return ENOMEM;
      completions.push({receives.pop(), IBV_WC_RECV_RDMA_WITH_IMM});
    }
    if ((request->send_flags & IBV_SEND_SIGNALED) != 0)
      completions.push({request->wr_id, IBV_WC_RDMA_WRITE});
  }
  return 0;
}

int keep_receives(ibv_qp* qp, ibv_recv_wr* request, ibv_recv_wr** /*refused*/) {
  for (; request != nullptr; request = request->next)
    static_cast<InstantPair*>(qp)->receives.push(request->wr_id);
  return 0;
}

int take_completions(ibv_cq* cq, int most, ibv_wc* into) {
  auto& completions = static_cast<InstantQueue*>(cq)->completions;
  int count = 0;
  for (; count < most && !completions.empty(); ++count) {
    const InstantCqe entry = completions.pop();
    into[count].wr_id = entry.id;
    into[count].status = IBV_WC_SUCCESS;
    into[count].opcode = entry.opcode;
  }
  return count;
}

template <class Object>
int destroy(Object* object) {
  delete object;
  return 0;
}

}  // namespace

ibv_device** ibv_get_device_list(int* num_devices) {
  static ibv_device device{.name = "instant"};
  static ibv_device* list = &device;
  *num_devices = 1;
  return &list;
}

void ibv_free_device_list(ibv_device** /*list*/) {}

ibv_context* ibv_open_device(ibv_device* device) {
  return new ibv_context{
      .device = device,
      .ops = {.poll_cq = take_completions, .post_send = send_at_once, .post_recv = keep_receives},
      .async_fd = -1};
}

int ibv_query_port(ibv_context* /*context*/, std::uint8_t /*port_num*/,
                   _compat_ibv_port_attr* port_attr) {
  auto& attributes = *reinterpret_cast<ibv_port_attr*>(port_attr);
  attributes.active_mtu = IBV_MTU_4096;
  attributes.max_msg_sz = 1U << 30;
  return 0;
}

int ibv_query_device(ibv_context* /*context*/, ibv_device_attr* device_attr) {
  device_attr->max_qp = 1 << 17;
  return 0;
}

ibv_pd* ibv_alloc_pd(ibv_context* context) { return new ibv_pd{context}; }

ibv_mr* ibv_reg_mr_iova2(ibv_pd* /*pd*/, void* /*addr*/, std::size_t /*length*/,
                         std::uint64_t /*iova*/, unsigned int /*access*/) {
  return new ibv_mr{};
}

ibv_comp_channel* ibv_create_comp_channel(ibv_context* context) {
  return new ibv_comp_channel{context, -1};
}

ibv_cq* ibv_create_cq(ibv_context* context, int cqe, void* /*cq_context*/,
                      ibv_comp_channel* /*channel*/, int /*comp_vector*/) {
  return new InstantQueue{{context}, crosstalk::Fifo<InstantCqe>(cqe)};
}

ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* qp_init_attr) {
  return new InstantPair{{.context = pd->context, .send_cq = qp_init_attr->send_cq},
                         crosstalk::Fifo<std::uint64_t>(qp_init_attr->cap.max_recv_wr)};
}

int ibv_modify_qp(ibv_qp* /*qp*/, ibv_qp_attr* /*attr*/, int /*attr_mask*/) { return 0; }
int ibv_query_ece(ibv_qp* /*qp*/, ibv_ece* /*ece*/) { return EOPNOTSUPP; }
int ibv_get_async_event(ibv_context* /*context*/, ibv_async_event* /*event*/) { return -1; }

int ibv_destroy_qp(ibv_qp* qp) { return destroy(static_cast<InstantPair*>(qp)); }
int ibv_destroy_cq(ibv_cq* cq) { return destroy(static_cast<InstantQueue*>(cq)); }
int ibv_destroy_comp_channel(ibv_comp_channel* channel) { return destroy(channel); }
int ibv_dereg_mr(ibv_mr* mr) { return destroy(mr); }
int ibv_dealloc_pd(ibv_pd* pd) { return destroy(pd); }
int ibv_close_device(ibv_context* context) { return destroy(context); }
