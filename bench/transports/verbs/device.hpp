#pragma once

#include <infiniband/verbs.h>

#include <map>
#include <memory>

#include "bench/gpu/gpu.hpp"
#include "bench/host/rdma_ports.hpp"
#include "bench/transports/verbs/async_events.hpp"
#include "core/blocking_call.hpp"

namespace crosstalk {

template <class Object, int (*release)(Object*)>
struct VerbsRelease {
  void operator()(Object* object) const noexcept {
    const BlockingCall call(CallInto::driver, "releasing a verbs resource");
    release(object);
  }
};
template <class Object, int (*release)(Object*)>
using VerbsHandle = std::unique_ptr<Object, VerbsRelease<Object, release>>;

/// Fails with the reason in `errno`, and with advice where that is a lack of locked memory.
[[noreturn]] void fail_to_make(const RdmaPort& port, std::string_view what);

constexpr int bytes_of(ibv_mtu mtu) { return 128 << mtu; }

/// An open RDMA port, and the memory that is registered with it.
class VerbsDevice {
 public:
  explicit VerbsDevice(const RdmaPort& port);

  [[nodiscard]] const RdmaPort& port() const { return port_; }
  [[nodiscard]] const ibv_port_attr& attributes() const { return attributes_; }
  [[nodiscard]] int most_queue_pairs() const { return most_queue_pairs_; }
  [[nodiscard]] ibv_context* context() const { return context_.get(); }
  [[nodiscard]] ibv_pd* domain() const { return domain_.get(); }
  [[nodiscard]] AsyncEvents& events() { return events_; }

  /// It gets as much of the inline data that `wanted` asks for as the NIC allows, and `wanted` is
  /// left saying how much. Null, with the reason in `errno`, if it cannot be made.
  ibv_qp* create_queue_pair(ibv_qp_init_attr& wanted);

  /// Registers what the arena exposes, unless that is done. `gpu` is null for host memory.
  void register_arena(const Arena& arena, const Gpu* gpu);
  [[nodiscard]] const ibv_mr& region_of(const Arena& arena) const { return *regions_.at(&arena); }

 private:
  RdmaPort port_;
  VerbsHandle<ibv_context, ibv_close_device> context_;
  AsyncEvents events_;
  std::uint32_t inline_limit_ = UINT32_MAX;
  ibv_port_attr attributes_{};
  int most_queue_pairs_ = 0;
  VerbsHandle<ibv_pd, ibv_dealloc_pd> domain_;
  std::map<const Arena*, VerbsHandle<ibv_mr, ibv_dereg_mr>> regions_;
};

}  // namespace crosstalk
