#pragma once

#include <dlfcn.h>

struct ibv_qp;
struct ibv_qp_attr;

namespace crosstalk {

using ModifyQp = int (*)(ibv_qp*, ibv_qp_attr*, int);

/// The ibv_modify_qp that the calling object hides. It is static, since RTLD_NEXT goes by the
/// caller.
static inline ModifyQp next_modify_qp() {
  void* next = ::dlsym(RTLD_NEXT, "ibv_modify_qp");
  // Before glibc 2.36 that is the oldest version, which takes other structures.
  if (next == ::dlvsym(RTLD_NEXT, "ibv_modify_qp", "IBVERBS_1.0"))
    next = ::dlvsym(RTLD_NEXT, "ibv_modify_qp", "IBVERBS_1.1");
  return reinterpret_cast<ModifyQp>(next);
}

}  // namespace crosstalk
