#include "bench/gpu/gpu.hpp"
#include "core/error.hpp"

namespace crosstalk {

Gpu find_gpu(int /*rank_in_host*/) {
  return {.absent_because = "this program was built without CUDA; build it with nvcc on PATH"};
}

std::optional<GpuFault> try_gpu(const Gpu& /*gpu*/) { return std::nullopt; }

void call_on_gpu(const Deadline& deadline, std::string_view what, std::function<void()> call) {
  call_within(deadline, what, std::move(call));
}

std::unique_ptr<Arena> make_gpu_arena(const Gpu& gpu, Bytes /*size*/, bool /*is_staged*/) {
  throw InputError("{}", gpu.absent_because);
}

}  // namespace crosstalk
