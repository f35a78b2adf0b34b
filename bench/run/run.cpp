#include "bench/run/run.hpp"

#include "bench/bootstrap/control_network.hpp"
#include "bench/bootstrap/launch.hpp"
#include "bench/run/plan_run.hpp"
#include "bench/setup/join_launch.hpp"

namespace crosstalk {

ExitStatus run_scenario(const RunRequest& request, const std::function<void()>& on_recorded) {
  const auto traffic = [&] { return request.scenario; };
  return run_launched(request, traffic, [&](const Launch& launch) {
    const RankContext& context = launch.context;
    Plan plan;
    on_first_then_others(context.world, launch.inputs, [&] {
      plan = make_plan(request.scenario, context.cluster, launch.inputs);
      if (request.check_plan && context.world.is_first()) request.check_plan(plan);
    });
    if (!plan.any_transport(&TransportTraits::shares_control_network))
      if (auto note = find_mpi_on_fabric(context, Severity::info))
        plan.notes.push_back(std::move(*note));
    for (Finding& note : launch.notes(plan.any_transport(&TransportTraits::needs_gpu_memory)))
      plan.notes.push_back(std::move(note));
    {
      // Its buffers are freed before the report takes memory of its own.
      PlanRun run(launch, std::move(plan));
      run.measure();
      run.finish();
    }
    all_or_none(context.world, [&] {
      if (context.world.is_first()) on_recorded();
    });
  });
}

}  // namespace crosstalk
