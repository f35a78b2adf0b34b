// The calls of the CUDA runtime and driver that the program makes.
#include <cuda.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "device_memory.hpp"
#include "settings.hpp"
#include "streams.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
struct CUevent_st {
  /// Of its latest record. The earliest time means that the stream has not reached it.
  std::shared_ptr<std::atomic<gpu_double::Clock::time_point>> time;
  bool is_timed = true;

  [[nodiscard]] bool is_pending() const {
    return time && time->load() == gpu_double::Clock::time_point();
  }
};

namespace gpu_double {
namespace {

thread_local int chosen_gpu = -1;

struct ErrorText {
  cudaError_t status;
  const char* name;
  const char* text;
};

const ErrorText& text_of(cudaError_t status) {
  static constexpr auto texts = std::to_array<ErrorText>({
      {cudaErrorInvalidValue, "cudaErrorInvalidValue", "invalid argument"},
      {cudaErrorMemoryAllocation, "cudaErrorMemoryAllocation", "out of memory"},
      {cudaErrorDevicesUnavailable, "cudaErrorDevicesUnavailable",
       "CUDA-capable device(s) is/are busy or unavailable"},
      {cudaErrorNoDevice, "cudaErrorNoDevice", "no CUDA-capable device is detected"},
      {cudaErrorPeerAccessUnsupported, "cudaErrorPeerAccessUnsupported",
       "peer access is not supported between these two devices"},
      {cudaErrorUnsupportedPtxVersion, "cudaErrorUnsupportedPtxVersion",
       "the provided PTX was compiled with an unsupported toolchain."},
      {cudaErrorSystemNotReady, "cudaErrorSystemNotReady", "system not yet initialized"},
      {cudaErrorUnknown, "cudaErrorUnknown", "unknown error"},
  });
  const auto* const found = std::ranges::find(texts, status, &ErrorText::status);
  return found != texts.end() ? *found : texts.back();
}

cudaError_t start_driver() {
  if (has_fault("countHang")) hang();
  if (has_fault("notready")) return cudaErrorSystemNotReady;
  return visible_gpus().empty() ? cudaErrorNoDevice : cudaSuccess;
}

cudaError_t check_device(int device) {
  if (const cudaError_t status = start_driver(); status != cudaSuccess) return status;
  return device >= 0 && device < std::ssize(visible_gpus()) ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t allocate(Residence residence, void** memory, std::size_t size) {
  constexpr std::size_t capacity = std::size_t{80} << 30;
  current_gpu();
  *memory = size <= capacity ? add_region(residence, MemoryFile::create(size)) : nullptr;
  return *memory != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t release(Residence residence, void* memory) {
  current_gpu();
  synchronize_device();
  remove_region(residence, memory);
  return cudaSuccess;
}

}  // namespace

int current_gpu() {
  if (chosen_gpu < 0) misuse("a thread that has chosen no GPU would make a context on GPU 0");
  return chosen_gpu;
}

}  // namespace gpu_double

using namespace gpu_double;

const char* cudaGetErrorName(cudaError_t status) { return text_of(status).name; }
const char* cudaGetErrorString(cudaError_t status) { return text_of(status).text; }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  const cudaError_t status = start_driver();
  *count = status == cudaSuccess ? static_cast<int>(visible_gpus().size()) : 0;
  return status;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {};
  std::string_view("GPU double").copy(properties->name, sizeof properties->name);
  return check_device(device);
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int room, int device) {
  const cudaError_t status = check_device(device);
  if (status == cudaSuccess) text[visible_gpus()[device].copy(text, room - 1)] = '\0';
  return status;
}

cudaError_t cudaSetDevice(int device) {
  if (const cudaError_t status = check_device(device); status != cudaSuccess) return status;
  if (has_fault("busy")) return cudaErrorDevicesUnavailable;
  chosen_gpu = device;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = current_gpu();
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t size) {
  return allocate(Residence::device, memory, size);
}
cudaError_t cudaMallocHost(void** memory, std::size_t size) {
  return allocate(Residence::pinned, memory, size);
}
cudaError_t cudaFree(void* memory) { return release(Residence::device, memory); }
cudaError_t cudaFreeHost(void* memory) { return release(Residence::pinned, memory); }
cudaError_t cudaIpcCloseMemHandle(void* memory) { return release(Residence::imported, memory); }

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* memory) {
  const auto region = region_of(memory);
  if (!region || region->residence != Residence::device) return cudaErrorInvalidValue;
  std::memcpy(handle->reserved, &region->file, sizeof region->file);
  return cudaSuccess;
}

cudaError_t cudaIpcOpenMemHandle(void** memory, cudaIpcMemHandle_t handle, unsigned /*flags*/) {
  current_gpu();
  MemoryFile file;
  std::memcpy(static_cast<void*>(&file), handle.reserved, sizeof file);
  if (file.process == ::getpid()) return cudaErrorDeviceUninitialized;
  if (has_fault("ipc")) return cudaErrorPeerAccessUnsupported;
  *memory = add_region(Residence::imported, file);
  return *memory != nullptr ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t size, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  const bool is_to_pageable = !region_of(to);
  const bool is_from_pageable = !region_of(from);
  stream_of(stream).push(
      [size, to = is_to_pageable ? to : resolve(to, size),
       from = is_from_pageable ? from : resolve(from, size)] { std::memmove(to, from, size); });
  if (is_to_pageable || is_from_pageable) stream_of(stream).synchronize();
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t size, cudaMemcpyKind kind) {
  const cudaError_t status = cudaMemcpyAsync(to, from, size, kind, nullptr);
  stream_of(nullptr).synchronize();
  return status;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  current_gpu();
  *stream = new CUstream_st;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  // The call returns at once, and a stream that has work left goes on with it.
  if (stream->is_idle()) delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return stream_of(stream).is_idle() ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  current_gpu();
  *event = new CUevent_st{.is_timed = (flags & cudaEventDisableTiming) == 0};
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  event->time = std::make_shared<std::atomic<Clock::time_point>>();
  if (stream_of(stream).is_idle())
    *event->time = Clock::now();
  else
    stream_of(stream).push([time = event->time] { *time = Clock::now(); });
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  if (!event->is_pending()) return cudaSuccess;
  ++failed_queries;
  return cudaErrorNotReady;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t first, cudaEvent_t second) {
  if (!first->time || !second->time || !first->is_timed || !second->is_timed)
    return cudaErrorInvalidResourceHandle;
  if (first->is_pending() || second->is_pending()) return cudaErrorNotReady;
  *milliseconds =
      std::chrono::duration<float, std::milli>(second->time->load() - first->time->load()).count();
  return cudaSuccess;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  if (attribute != CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED) return CUDA_ERROR_INVALID_VALUE;
  *value = 1;
  return CUDA_SUCCESS;
}

CUresult cuMemGetHandleForAddressRange(void* handle, CUdeviceptr address, std::size_t size,
                                       CUmemRangeHandleType /*type*/,
                                       unsigned long long /*flags*/) {
  const auto page_size = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  const auto region = region_of(reinterpret_cast<void*>(address));
  if (!region || address % page_size != 0 || size % page_size != 0) return CUDA_ERROR_INVALID_VALUE;
  *static_cast<int*>(handle) = ::dup(region->file.descriptor);
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
