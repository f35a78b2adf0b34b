// Stands before a NIC's verbs, and gives it what the lab's lacks. Rank r has the ECE options that
// are the rth word of ECE_OPTIONS, which are reduced as mlx5's are: when it enters RTR, to those
// that were also set. It takes at most 96 bytes inline, as Broadcom's do. With BREAK_KEY, its rank
// 1 registers memory that nobody may write. With HANG_AFTER, that rank never returns from a
// change of a QP after so many, as when its firmware has stopped.
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <sstream>

namespace {

struct Options {
  std::uint32_t set = 0;
  std::uint32_t current = 0;
};
std::map<const ibv_qp*, Options> options;
decltype(ibv_context_ops::post_send) real_post_send = nullptr;

template <class Function>
Function* real(Function* /*like*/, const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

int own_rank() { return std::stoi(std::getenv("OMPI_COMM_WORLD_RANK")); }

std::uint32_t own_options() {
  std::istringstream listed(std::getenv("ECE_OPTIONS"));
  std::uint32_t bits = 0;
  for (int rank = 0; rank <= own_rank(); ++rank) listed >> bits;
  return bits;
}

int tell_of_inline_sends(ibv_qp* qp, ibv_send_wr* request, ibv_send_wr** refused) {
  if ((request->send_flags & IBV_SEND_INLINE) != 0)
    std::fprintf(stderr, "inline %u\n", request->sg_list->length);
  return real_post_send(qp, request, refused);
}

}  // namespace

ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* qp_init_attr) {
  errno = EINVAL;
  if (qp_init_attr->cap.max_inline_data > 96) return nullptr;
  if (pd->context->ops.post_send != tell_of_inline_sends) {
    real_post_send = pd->context->ops.post_send;
    pd->context->ops.post_send = tell_of_inline_sends;
  }
  ibv_qp* pair = real(ibv_create_qp, "ibv_create_qp")(pd, qp_init_attr);
  options[pair] = {.current = own_options()};
  return pair;
}

int ibv_query_ece(ibv_qp* qp, ibv_ece* ece) {
  *ece = {0x15b3, options[qp].current};
  return 0;
}

int ibv_set_ece(ibv_qp* qp, ibv_ece* ece) {
  options[qp] = {.set = ece->options};
  return 0;
}

int ibv_modify_qp(ibv_qp* qp, ibv_qp_attr* attr, int attr_mask) {
  static int changes = 0;
  if (const char* most = std::getenv("HANG_AFTER");
      most != nullptr && own_rank() == 1 && ++changes > std::stoi(most))
    for (;;) ::pause();
  if (attr->qp_state == IBV_QPS_RTR) options[qp].current = options[qp].set & own_options();
  return real(ibv_modify_qp, "ibv_modify_qp")(qp, attr, attr_mask);
}

ibv_mr* ibv_reg_mr_iova2(ibv_pd* pd, void* addr, std::size_t length, std::uint64_t iova,
                         unsigned int access) {
  if (std::getenv("BREAK_KEY") != nullptr && own_rank() == 1) access = 0;
  return real(ibv_reg_mr_iova2, "ibv_reg_mr_iova2")(pd, addr, length, iova, access);
}
