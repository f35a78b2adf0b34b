#pragma once

#include <dlfcn.h>
#include <nccl.h>

#include <string>
#include <string_view>

namespace crosstalk {

/// NCCL's functions. It is loaded when a job needs it, so the program starts without it, and
/// measures the NCCL that the user's training would load.
struct NcclLibrary {
  void* handle;
  int version;  ///< as NCCL_VERSION gives it
  decltype(&ncclGetUniqueId) get_unique_id;
  decltype(&ncclCommInitRank) init_rank;
  decltype(&ncclCommAbort) abort;
  decltype(&ncclCommGetAsyncError) get_async_error;
  decltype(&ncclGetErrorString) error_string;
  decltype(&ncclAllReduce) allreduce;
  decltype(&ncclReduceScatter) reduce_scatter;
  decltype(&ncclAllGather) allgather;
  decltype(&ncclGroupStart) group_start;
  decltype(&ncclGroupEnd) group_end;
  decltype(&ncclSend) send;
  decltype(&ncclRecv) receive;

  /// Null where this NCCL is too old to have it.
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(::dlsym(handle, name));
  }
  /// Such as "2.28.9".
  [[nodiscard]] std::string version_text() const;
  /// Throws with NCCL's own reason.
  void check(ncclResult_t result, std::string_view what) const;
};

const NcclLibrary& load_nccl();

}  // namespace crosstalk
