#include "bench/acceptance/probe_job.hpp"

#include "bench/transports/registry.hpp"
#include "core/error.hpp"

namespace crosstalk {

ProbeJob::ProbeJob(const RankContext& context, Job job, bool takes_part, Bytes buffer_size)
    : context_(context), job_(std::move(job)) {
  try {
    if (takes_part) {
      arena_ = make_arena(context, job_.transport.memory, buffer_size);
      auto transport = make_transport(job_.transport.name, context);
      transport->prepare(job_, *arena_);
      transport_ = std::move(transport);
    }
  } catch (const Error& error) {
    refusal_ = error.what();
  }
  job_.ranks.clear();
  for (int rank = 0; const int is_member : context.world.allgather(is_member() ? 1 : 0)) {
    if (is_member != 0) job_.ranks.push_back(rank);
    ++rank;
  }
  job_.workload.ranks = static_cast<int>(job_.ranks.size());
  const auto members =
      std::make_shared<const Communicator>(context.world.split(is_member() ? 1 : 0));
  membership_ = {0, members->rank(), members, arena_.get(), transport_.get()};
}

ProbeEndpoint ProbeJob::for_loads(Duration timeout) const {
  return {context_, is_member() ? &job_ : nullptr, is_member() ? &membership_ : nullptr,
          Seed().with("accept"), timeout};
}

}  // namespace crosstalk
