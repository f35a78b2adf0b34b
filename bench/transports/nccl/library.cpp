#include "bench/transports/nccl/library.hpp"

#include <dlfcn.h>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

NcclLibrary open_library() {
  NcclLibrary nccl{.handle = ::dlopen("libnccl.so.2", RTLD_NOW)};
  if (nccl.handle == nullptr)
    throw InputError("cannot load NCCL: {}; add the folder of libnccl.so.2 to LD_LIBRARY_PATH",
                     ::dlerror());
  const auto find = [&]<class Function>(Function*& function, const char* name) {
    function = nccl.find<Function>(name);
    if (function == nullptr) throw InputError("this NCCL has no {}; use 2.7 or later", name);
  };
  decltype(&ncclGetVersion) get_version = nullptr;
  find(get_version, "ncclGetVersion");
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
  get_version(&nccl.version);
  return nccl;
}

}  // namespace

std::string NcclLibrary::version_text() const {
  const int major = version < 10000 ? 1000 : 10000;  // the code grew a digit at 2.9
  return fmt::format("{}.{}.{}", version / major, version % major / 100, version % 100);
}

void NcclLibrary::check(ncclResult_t result, std::string_view what) const {
  if (result == ncclSuccess) return;
  // From 2.13, NCCL keeps its last warning whatever NCCL_DEBUG is.
  auto* const last_error = find<const char*(ncclComm_t)>("ncclGetLastError");
  const std::string reason(trim(last_error != nullptr ? last_error(nullptr) : ""));
  throw RunError("NCCL cannot {}: {}{}", what, error_string(result),
                 reason.empty() ? "; NCCL_DEBUG=WARN makes it say why" : ": " + reason);
}

const NcclLibrary& load_nccl() {
  static const NcclLibrary library = open_library();
  return library;
}

}  // namespace crosstalk
