#include "steer/own_steering.hpp"

#include <atomic>

#include "core/error.hpp"
#include "steer/next_modify_qp.hpp"

namespace crosstalk {
namespace {

ModifyQp steering_modify_qp = nullptr;
std::atomic<bool> is_steering_own_qps = false;

}  // namespace

SharedTable& load_steering_library() {
  static SharedTable table;
  if (steering_modify_qp != nullptr) return table;
  void* library = ::dlopen(steering_library_path().c_str(), RTLD_NOW);
  if (library == nullptr) throw RunError("cannot load the steering library: {}", ::dlerror());
  steering_modify_qp = reinterpret_cast<ModifyQp>(::dlsym(library, "ibv_modify_qp"));
  return table;
}

OwnSteering::OwnSteering(std::vector<SteeringEntry> entries) {
  table_.write(std::move(entries));
  is_steering_own_qps = true;
}

OwnSteering::~OwnSteering() {
  is_steering_own_qps = false;
  table_.clear();
}

}  // namespace crosstalk

/// UCX links libibverbs, which this program has loaded by the time that it knows its jobs. Only the
/// program's own symbols still come before that.
extern "C" [[gnu::weak]] int ibv_modify_qp(ibv_qp* qp, ibv_qp_attr* attr, int attr_mask) {
  using namespace crosstalk;
  static const ModifyQp next = next_modify_qp();
  return (is_steering_own_qps ? steering_modify_qp : next)(qp, attr, attr_mask);
}
