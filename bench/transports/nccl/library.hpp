#pragma once

#include <nccl.h>

#include <string_view>

namespace crosstalk {

/// NCCL's functions. It is loaded when a job needs it, so the program starts without it, and
/// measures the NCCL that the user's training would load.
struct NcclLibrary {
  decltype(&ncclGetVersion) get_version;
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

  void check(ncclResult_t result, std::string_view what) const;
};

const NcclLibrary& load_nccl();

}  // namespace crosstalk
