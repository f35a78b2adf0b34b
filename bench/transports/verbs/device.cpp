#include "bench/transports/verbs/device.hpp"

#include <bit>

#include "bench/host/rdma_rules.hpp"
#include "bench/host/verbs/open_device.hpp"
#include "core/blocking_call.hpp"
#include "core/error.hpp"

namespace crosstalk {

void fail_to_make(const RdmaPort& port, std::string_view what) {
  const int error = errno;
  throw InputError("{} cannot {}: {}{}", port.name(), what, errno_text(error),
                   error == ENOMEM || error == EPERM ? locked_memory_advice() : "");
}

VerbsDevice::VerbsDevice(const RdmaPort& port)
    : port_(port), context_(open_device(port)), events_(context(), port.number) {
  const BlockingCall call(CallInto::driver, "ibv_query_port or ibv_alloc_pd on " + port.name());
  errno = ibv_query_port(context(), static_cast<std::uint8_t>(port.number), &attributes_);
  if (errno != 0) fail_to_make(port, "be queried");
  ibv_device_attr limits{};
  errno = ibv_query_device(context(), &limits);
  if (errno != 0) fail_to_make(port, "be queried");
  most_queue_pairs_ = limits.max_qp;
  domain_.reset(ibv_alloc_pd(context()));
  if (!domain_) fail_to_make(port, "make a protection domain");
}

ibv_qp* VerbsDevice::create_queue_pair(ibv_qp_init_attr& wanted) {
  const BlockingCall call(CallInto::driver, "ibv_create_qp on " + port_.name());
  // No verb tells a NIC's limit.
  for (std::uint32_t size = std::min(wanted.cap.max_inline_data, inline_limit_);;
       size = inline_limit_ = std::bit_floor(size - 1)) {
    wanted.cap.max_inline_data = size;
    ibv_qp* pair = ibv_create_qp(domain(), &wanted);
    if (pair != nullptr) wanted.cap.max_inline_data = size;
    if (pair != nullptr || size == 0) return pair;
  }
}

void VerbsDevice::register_arena(const Arena& arena, const Gpu* gpu) {
  // Relaxed ordering is needed for line rate on many CPUs. A kernel that lacks it ignores it.
  constexpr int access =
      IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_RELAXED_ORDERING;
  auto& region = regions_[&arena];
  if (region) return;
  const std::span<std::byte> memory = arena.exposed();
  const auto address = reinterpret_cast<std::uintptr_t>(memory.data());
  require_lockable(gpu != nullptr ? 0 : memory.size());
  const BlockingCall call(CallInto::driver, "ibv_reg_mr on " + port_.name(), memory.size());
  if (const Descriptor dmabuf = arena.export_dmabuf())
    region.reset(ibv_reg_dmabuf_mr(domain(), 0, memory.size(), address, dmabuf.get(), access));
  if (!region)
    region.reset(ibv_reg_mr_iova2(domain(), memory.data(), memory.size(), address, access));
  if (region) return;
  if (gpu == nullptr) fail_to_make(port_, "register " + format_size(memory.size()));
  throw InputError(
      "{} cannot register GPU memory: {}; the GPU {} dmabuf, and nvidia_peermem is {}loaded. Set "
      R"(up GPUDirect RDMA, or use memory = "cuda-staged" to copy through the host)",
      port_.name(), errno_text(), gpu->has_dmabuf ? "offers" : "offers no",
      gpu->has_peermem ? "" : "not ");
}

}  // namespace crosstalk
