#include <cuda.h>

#include <map>
#include <vector>

#include "bench/gpu/cuda/kernels.hpp"
#include "bench/gpu/cuda/runtime.hpp"
#include "bench/gpu/gpu.hpp"
#include "bench/time.hpp"
#include "bench/wire.hpp"

namespace crosstalk {
namespace {

/// A dmabuf is whole pages, and smaller allocations share their page and their IPC handle.
constexpr Bytes gpu_page = 2 * mebibyte;

class GpuCopyQueue final : public CopyQueue {
 public:
  explicit GpuCopyQueue(std::size_t capacity) : events_(capacity) {
    for (Event& event : events_) event = make_event(cudaEventDisableTiming);
  }

  void push(std::byte* to, const std::byte* from, Bytes size) override {
    if (size > 0)
      check_cuda(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream_.get()), "copy");
    check_cuda(cudaEventRecord(events_[pushed_++ % events_.size()].get(), stream_.get()), "copy");
  }

  std::size_t advance() override {
    while (ended_ < pushed_ && has_happened(events_[ended_ % events_.size()])) ++ended_;
    return ended_;
  }

 private:
  Stream stream_ = make_stream();
  std::vector<Event> events_;
  std::size_t pushed_ = 0;
  std::size_t ended_ = 0;
};

/// Each kernel is launched after the CPU has seen the NIC's completion. CUDA orders that launch
/// after the NIC's writes, so no flush is needed, as it would be for a kernel already running.
class GpuArena final : public Arena {
 public:
  GpuArena(const Gpu& gpu, Bytes size, bool is_staged)
      : size_((size / gpu_page + 1) * gpu_page),
        has_dmabuf_(gpu.has_dmabuf && !is_staged),
        memory_(allocate_on_gpu(size_)),
        stage_(is_staged ? allocate_pinned(size_) : nullptr) {}

  [[nodiscard]] std::span<std::byte> bytes() const override {
    return {static_cast<std::byte*>(memory_.get()), size_};
  }

  [[nodiscard]] std::span<std::byte> exposed() const override {
    return stage_ ? std::span(static_cast<std::byte*>(stage_.get()), size_) : bytes();
  }

  [[nodiscard]] Descriptor export_dmabuf() const override {
    auto* const call =
        driver_function<decltype(cuMemGetHandleForAddressRange)>("cuMemGetHandleForAddressRange");
    int file = -1;
    if (!has_dmabuf_ || call == nullptr ||
        call(&file, reinterpret_cast<CUdeviceptr>(memory_.get()), size_,
             CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD, 0) != CUDA_SUCCESS)
      return {};
    return Descriptor(file);
  }

  void fill(const Payload& payload, int rank, Bytes size) override {
    finish(launch_fill(static_cast<std::uint64_t*>(memory_.get()), size / sizeof(std::uint64_t) + 1,
                       payload.words_of(rank), stream_.get()),
           "fill the payload");
  }

  std::optional<Bytes> first_wrong_byte(const Payload& payload, const Outcome& outcome) override {
    // Pinned, since a copy to other memory would wait for the kernel with no deadline.
    auto& first = *static_cast<unsigned long long*>(verdict_on_host_.get());
    first = outcome.range.size;
    const auto copy = [&](void* to, const void* from) {
      return cudaMemcpyAsync(to, from, sizeof first, cudaMemcpyDefault, stream_.get());
    };
    check_cuda(copy(verdict_.get(), &first), "check the payload");
    check_cuda(launch_check(bytes().data() + outcome.range.offset, outcome.range.size,
                            payload.words_of(outcome.from), outcome.origin,
                            static_cast<unsigned long long*>(verdict_.get()), stream_.get()),
               "check the payload");
    finish(copy(&first, verdict_.get()), "check the payload");
    if (first == outcome.range.size) return std::nullopt;
    return outcome.range.offset + first;
  }

  void add(Range sum, Bytes addend) override {
    finish(
        launch_add(bytes().data() + sum.offset, bytes().data() + addend, sum.size, stream_.get()),
        "reduce");
  }

  std::unique_ptr<CopyQueue> make_copy_queue(std::size_t capacity) override {
    return std::make_unique<GpuCopyQueue>(capacity);
  }

  [[nodiscard]] std::string handle() const override {
    cudaIpcMemHandle_t handle{};
    check_cuda(cudaIpcGetMemHandle(&handle, memory_.get()), "share its memory");
    return to_wire(handle);
  }

  std::byte* map(const std::string& handle) override {
    MappedMemory& mapped = mapped_[handle];
    if (!mapped) {
      const auto memory = std::make_shared<void*>();
      call_on_gpu(driver_deadline(), "mapping another rank's GPU", [memory, handle] {
        const cudaError_t status = cudaIpcOpenMemHandle(
            memory.get(), from_wire<cudaIpcMemHandle_t>(handle), cudaIpcMemLazyEnablePeerAccess);
        if (status != cudaSuccess)
          throw InputError(
              "CUDA cannot map another rank's GPU: {}; let every rank see all of its host's GPUs, "
              "and check P2P access with `nvidia-smi topo -p2p w`",
              describe_cuda(status));
      });
      mapped.reset(*memory);
    }
    return static_cast<std::byte*>(mapped.get());
  }

  void unmap_others() override { mapped_.clear(); }

 private:
  /// Waits for the stream, whose last work was queued with `status`.
  void finish(cudaError_t status, std::string_view what) const {
    check_cuda(status, what);
    const Time overdue = now() + driver_deadline().limit;
    while ((status = cudaStreamQuery(stream_.get())) == cudaErrorNotReady) {
      if (now() > overdue)
        abandon_call(fmt::format("the GPU's kernel to {}", what), driver_deadline());
      std::this_thread::yield();
    }
    check_cuda(status, what);
  }

  Bytes size_;
  bool has_dmabuf_;
  DeviceMemory memory_;
  DeviceMemory verdict_ = allocate_on_gpu(sizeof(unsigned long long));
  PinnedMemory verdict_on_host_ = allocate_pinned(sizeof(unsigned long long));
  PinnedMemory stage_;
  Stream stream_ = make_stream();
  std::map<std::string, MappedMemory> mapped_;
};

}  // namespace

std::unique_ptr<Arena> make_gpu_arena(const Gpu& gpu, Bytes size, bool is_staged) {
  if (gpu.visible == 0) throw InputError("{}", gpu.absent_because);
  if (const auto fault = try_gpu(gpu))
    throw InputError("GPU {} cannot be used: {}", gpu.pci, fault->cause);
  check_cuda(cudaSetDevice(gpu.index), "use its GPU");
  return std::make_unique<GpuArena>(gpu, size, is_staged);
}

}  // namespace crosstalk
