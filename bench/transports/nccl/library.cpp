#include "bench/transports/nccl/library.hpp"

#include <dlfcn.h>

#include "core/error.hpp"

namespace crosstalk {
namespace {

NcclLibrary open_library() {
  void* library = ::dlopen("libnccl.so.2", RTLD_NOW);
  if (library == nullptr) library = ::dlopen(CROSSTALK_NCCL_LIBRARY, RTLD_NOW);
  if (library == nullptr)
    throw InputError("cannot load NCCL: {}; add the folder of libnccl.so.2 to LD_LIBRARY_PATH",
                     ::dlerror());
  NcclLibrary nccl{};
  const auto find = [&]<class Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(::dlsym(library, name));
    if (function == nullptr) throw InputError("this NCCL has no {}; use 2.7 or later", name);
  };
  find(nccl.get_version, "ncclGetVersion");
  find(nccl.get_unique_id, "ncclGetUniqueId");
  find(nccl.init_rank, "ncclCommInitRank");
  find(nccl.abort, "ncclCommAbort");
  find(nccl.get_async_error, "ncclCommGetAsyncError");
  find(nccl.error_string, "ncclGetErrorString");
  find(nccl.allreduce, "ncclAllReduce");
  find(nccl.reduce_scatter, "ncclReduceScatter");
  find(nccl.allgather, "ncclAllGather");
  find(nccl.group_start, "ncclGroupStart");
  find(nccl.group_end, "ncclGroupEnd");
  find(nccl.send, "ncclSend");
  find(nccl.receive, "ncclRecv");
  return nccl;
}

}  // namespace

void NcclLibrary::check(ncclResult_t result, std::string_view what) const {
  if (result != ncclSuccess)
    throw RunError("NCCL cannot {}: {}; NCCL_DEBUG=WARN makes it say why", what,
                   error_string(result));
}

const NcclLibrary& load_nccl() {
  static const NcclLibrary library = open_library();
  return library;
}

}  // namespace crosstalk
