#include <sys/mman.h>

#include "lab/provider/objects.hpp"

#undef ibv_reg_mr
#undef ibv_reg_mr_iova

using namespace crosstalk::roce;

namespace {

bool is_mapped(void* start, std::size_t length) {
  const std::size_t before = reinterpret_cast<std::uintptr_t>(start) % ::getpagesize();
  return ::msync(static_cast<char*>(start) - before, before + length, MS_ASYNC) == 0;
}

}  // namespace

ibv_pd* ibv_alloc_pd(ibv_context* context) {
  Context& own = context_of(context);
  const std::scoped_lock held(own.lock);
  return new Domain{{context, ++own.domains_made}};
}

int ibv_dealloc_pd(ibv_pd* pd) {
  auto* domain = static_cast<Domain*>(pd);
  if (domain->users > 0) return refuse(EBUSY);
  delete domain;
  return 0;
}

ibv_mr* ibv_reg_mr_iova2(ibv_pd* pd, void* addr, std::size_t length, std::uint64_t iova,
                         unsigned int access) {
  constexpr unsigned changes = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
  if (length == 0 || ((access & changes) != 0 && (access & IBV_ACCESS_LOCAL_WRITE) == 0))
    return refuse_to_make(EINVAL);
  if ((access & IBV_ACCESS_ON_DEMAND) != 0) return refuse_to_make(EOPNOTSUPP);
  if (!is_mapped(addr, length)) return refuse_to_make(EFAULT);
  const Reply reply =
      context_of(pd->context)
          .call(RegisterMemory{pd->handle, access, reinterpret_cast<std::uintptr_t>(addr), iova,
                               length});
  if (reply.error != 0) return nullptr;
  ++static_cast<Domain*>(pd)->users;
  return new ibv_mr{pd->context, pd, addr, length, reply.handle, reply.handle, reply.handle};
}

ibv_mr* ibv_reg_mr_iova(ibv_pd* pd, void* addr, std::size_t length, std::uint64_t iova,
                        int access) {
  return ibv_reg_mr_iova2(pd, addr, length, iova, access);
}

ibv_mr* ibv_reg_mr(ibv_pd* pd, void* addr, std::size_t length, int access) {
  return ibv_reg_mr_iova2(pd, addr, length, reinterpret_cast<std::uintptr_t>(addr), access);
}

int ibv_dereg_mr(ibv_mr* mr) {
  context_of(mr->context).call(DeregisterMemory{mr->handle});
  --static_cast<Domain*>(mr->pd)->users;
  delete mr;
  return 0;
}
