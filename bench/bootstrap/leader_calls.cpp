#include "bench/bootstrap/leader_calls.hpp"

#include <exception>

#include "bench/bootstrap/launch.hpp"

namespace crosstalk {

int LeaderCalls::announce(int step) const {
  world_.broadcast(step);
  return step;
}

void LeaderCalls::run(const std::function<void()>& lead) const {
  constexpr int stop = -1;
  std::exception_ptr failure;
  if (world_.is_first()) {
    try {
      lead();
    } catch (const InputError&) {
      if (is_in_step_) throw;  // the others are inside that step, and would not hear of it
      failure = std::current_exception();
    }
  }
  for (int step = announce(stop); step != stop; step = announce(stop)) followers_[step]();
  all_or_none(world_, [&] {
    if (failure) std::rethrow_exception(failure);
  });
}

}  // namespace crosstalk
