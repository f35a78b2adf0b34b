#include "plan/plan.hpp"

#include "patterns/rail_routing.hpp"

namespace crosstalk {

Schedule Job::schedule(int position) const {
  const auto direct = [&](int each) { return pattern->schedule(workload, each); };
  return rails ? route_by_rail(*rails, direct, position) : direct(position);
}

}  // namespace crosstalk
