#include "bench/paths/steering.hpp"

#include "bench/bootstrap/launch.hpp"

namespace crosstalk {

Steering::Steering(const RankContext& context, const Plan& plan, const RankResources& resources)
    : context_(context), plan_(plan), resources_(resources) {
  tracing_.memory.emplace();
  all_or_none(context.world, [&] {
    if (!context.world.is_first()) return;
    links_.emplace(context.cluster.fabric.get());
    for (const Arm& arm : plan.arms) require_steerable(arm, context.cluster);
  });
}

const TrialRouting& Steering::routing_of(const Phase& phase) {
  constexpr int checked_trials = 3;
  if (std::exchange(trial_, phase.trial) != phase.trial) {
    routings_.clear();
    tracing_.memory->of_trial.clear();
    tracing_.tracer.try_again();
  }
  const auto [entry, is_new] = routings_.try_emplace(phase.arm);
  TrialRouting& routing = entry->second;
  if (!is_new) return routing;

  const Communicator& world = context_.world;
  const Arm& arm = plan_.arms[phase.arm];
  const auto& membership = resources_.by_arm[phase.arm];
  const bool probes = membership && membership->transport != nullptr &&
                      arm.jobs[membership->job].transport.paths != Paths::native;
  const ProbeEndpoint own{probes ? &arm.jobs[membership->job] : nullptr,
                          probes ? &*membership : nullptr, plan_.flow_entropy(phase.trial),
                          arm.timing.timeout};
  LeaderCalls calls(world);
  MpiProber prober(calls, context_, own, tracing_);
  calls.run([&] {
    routing = route_trial(arm, context_.cluster, prober, *links_, phase.trial < checked_trials);
  });
  routing.entropy = own.entropy;
  world.broadcast(routing.entropy_indices);
  if (!world.is_first())
    std::erase_if(routing.entropy_indices,
                  [&](const auto& flow) { return flow.first.source != world.rank(); });
  return routing;
}

}  // namespace crosstalk
