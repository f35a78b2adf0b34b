#pragma once

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <memory>
#include <string_view>

#include "core/error.hpp"

namespace crosstalk {

inline void check_cuda(cudaError_t status, std::string_view what) {
  if (status != cudaSuccess) throw RunError("CUDA cannot {}: {}", what, cudaGetErrorString(status));
}

template <class Object, cudaError_t (*release)(Object*)>
struct CudaRelease {
  void operator()(Object* object) const noexcept { release(object); }
};
template <class Object, cudaError_t (*release)(Object*)>
using CudaHandle = std::unique_ptr<Object, CudaRelease<Object, release>>;

using Stream = CudaHandle<CUstream_st, cudaStreamDestroy>;
using Event = CudaHandle<CUevent_st, cudaEventDestroy>;

inline Stream make_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
  return Stream(stream);
}

inline Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, flags), "make an event");
  return Event(event);
}

inline bool has_happened(const Event& event) {
  const cudaError_t status = cudaEventQuery(event.get());
  if (status == cudaErrorNotReady) return false;
  check_cuda(status, "finish its work");
  return true;
}

/// A function of the driver, or null. The driver is not linked, so the program starts without it.
template <class Function>
Function* driver_function(const char* name) {
  static void* const driver = ::dlopen("libcuda.so.1", RTLD_LAZY);
  return driver != nullptr ? reinterpret_cast<Function*>(::dlsym(driver, name)) : nullptr;
}

}  // namespace crosstalk
