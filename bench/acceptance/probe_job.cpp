#include "bench/acceptance/probe_job.hpp"

#include <algorithm>

#include "bench/setup/rank_arena.hpp"
#include "bench/transports/registry.hpp"
#include "core/error.hpp"

namespace crosstalk {

ProbeJob::ProbeJob(const RankContext& context, Job job, Bytes buffer_size) : job_(std::move(job)) {
  std::ranges::sort(job_.ranks);
  job_.workload.ranks = static_cast<int>(job_.ranks.size());
  std::optional<std::string> refusal;
  try {
    if (std::ranges::binary_search(job_.ranks, context.world.rank())) {
      arena_ = make_rank_arena(context.devices, job_.transport.memory, buffer_size);
      auto transport = make_transport(job_.transport.traits, context);
      transport->prepare(job_, *arena_);
      transport_ = std::move(transport);
    }
  } catch (const Error& error) {
    refusal = error.what();
  }
  for (int rank = 0; auto& cause : context.world.allgather(refusal)) {
    if (cause) refusals_[rank] = std::move(*cause);
    ++rank;
  }
  std::erase_if(job_.ranks, [&](int rank) { return refusals_.contains(rank); });
  job_.workload.ranks = static_cast<int>(job_.ranks.size());
  const auto members = std::make_shared<const Communicator>(
      context.world.split(is_member() ? 1 + job_.ranks.front() : 0));
  membership_ = {0, members->rank(), members, arena_.get(), transport_.get()};
}

}  // namespace crosstalk
