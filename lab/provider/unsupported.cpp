#include "lab/provider/objects.hpp"

// Verbs that the NIC does not support. libibverbs' own would look for a provider's state behind the
// context, and crash.

using namespace crosstalk::roce;

ibv_srq* ibv_create_srq(ibv_pd* /*pd*/, ibv_srq_init_attr* /*srq_init_attr*/) {
  return refuse_to_make(EOPNOTSUPP);
}

ibv_ah* ibv_create_ah(ibv_pd* /*pd*/, ibv_ah_attr* /*attr*/) { return refuse_to_make(EOPNOTSUPP); }

ibv_mr* ibv_reg_dmabuf_mr(ibv_pd* /*pd*/, std::uint64_t /*offset*/, std::size_t /*length*/,
                          std::uint64_t /*iova*/, int /*fd*/, int /*access*/) {
  return refuse_to_make(EOPNOTSUPP);
}

int ibv_rereg_mr(ibv_mr* /*mr*/, int /*flags*/, ibv_pd* /*pd*/, void* /*addr*/,
                 std::size_t /*length*/, int /*access*/) {
  refuse(EOPNOTSUPP);
  return IBV_REREG_MR_ERR_INPUT;
}

int ibv_resize_cq(ibv_cq* /*cq*/, int /*cqe*/) { return refuse(EOPNOTSUPP); }

ibv_qp_ex* ibv_qp_to_qp_ex(ibv_qp* /*qp*/) { return nullptr; }

int ibv_query_qp_data_in_order(ibv_qp* /*qp*/, ibv_wr_opcode /*op*/, std::uint32_t /*flags*/) {
  return 0;
}

int _ibv_query_gid_ex(ibv_context* /*context*/, std::uint32_t /*port_num*/,
                      std::uint32_t /*gid_index*/, ibv_gid_entry* /*entry*/,
                      std::uint32_t /*flags*/, std::size_t /*entry_size*/) {
  return refuse(EOPNOTSUPP);
}

ssize_t _ibv_query_gid_table(ibv_context* /*context*/, ibv_gid_entry* /*entries*/,
                             std::size_t /*max_entries*/, std::uint32_t /*flags*/,
                             std::size_t /*entry_size*/) {
  return -EOPNOTSUPP;
}
