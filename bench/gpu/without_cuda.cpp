#include "bench/gpu/gpu.hpp"

namespace crosstalk {

Gpu find_gpu(int /*rank_in_host*/) {
  return {.absent_because = "this program was built without CUDA; build it with nvcc on PATH"};
}

}  // namespace crosstalk
