#include "patterns/skip_in_host.hpp"

namespace crosstalk {

Schedule without_in_host_data(Schedule schedule, const std::function<bool(int peer)>& is_in_host) {
  for (Step& step : schedule.steps) {
    const auto brings_addend_in_host = [&](StepId id) {
      const Step& earlier = schedule.steps[id];
      return earlier.kind == Step::Kind::receive && is_in_host(earlier.peer) &&
             earlier.range.offset == step.other_offset;
    };
    if (step.is_message() && is_in_host(step.peer)) step.range.size = 0;
    if (step.kind == Step::Kind::reduce && std::ranges::any_of(step.after, brings_addend_in_host))
      step.kind = Step::Kind::join;
  }
  schedule.outcomes.clear();
  return schedule;
}

}  // namespace crosstalk
