#pragma once

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "bench/gpu/gpu.hpp"
#include "core/error.hpp"

namespace crosstalk {

/// "system not yet initialized (cudaErrorSystemNotReady, 802)".
std::string describe_cuda(cudaError_t status);
/// The same, and then what to check.
std::string explain_cuda(cudaError_t status);

inline void check_cuda(cudaError_t status, std::string_view what) {
  if (status != cudaSuccess) throw RunError("CUDA cannot {}: {}", what, describe_cuda(status));
}

/// For a call that needs only this host's driver and GPU.
Deadline driver_deadline();

/// After a failure, work may be stuck on the GPU and other ranks may have its memory mapped. The
/// driver then releases everything when the process ends.
inline bool may_release() { return !has_abandoned_call() && std::uncaught_exceptions() == 0; }

/// For a destructor whose call waits for the GPU.
void release_on_gpu(std::function<void()> release) noexcept;

template <class Object, cudaError_t (*release)(Object*)>
struct CudaRelease {
  void operator()(Object* object) const noexcept {
    if (may_release()) release(object);
  }
};
using Stream = std::unique_ptr<CUstream_st, CudaRelease<CUstream_st, cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, CudaRelease<CUevent_st, cudaEventDestroy>>;

template <cudaError_t (*release)(void*)>
struct MemoryRelease {
  void operator()(void* memory) const noexcept {
    if (may_release()) release_on_gpu([memory] { release(memory); });
  }
};
using DeviceMemory = std::unique_ptr<void, MemoryRelease<cudaFree>>;
using PinnedMemory = std::unique_ptr<void, MemoryRelease<cudaFreeHost>>;
using MappedMemory = std::unique_ptr<void, MemoryRelease<cudaIpcCloseMemHandle>>;

DeviceMemory allocate_on_gpu(Bytes size);
/// Kernels can use it too, at the same address.
PinnedMemory allocate_pinned(Bytes size);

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
