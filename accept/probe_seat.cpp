#include "accept/probe_seat.hpp"

#include "bench/transports/registry.hpp"
#include "core/error.hpp"

namespace crosstalk {

ProbeSeat::ProbeSeat(const Site& site, Job job, bool takes_part, Bytes buffer_size)
    : site_(site), job_(std::move(job)) {
  try {
    if (takes_part) {
      arena_ = make_arena(site, job_.transport.memory, buffer_size);
      auto transport = make_transport(job_.transport.name, site);
      transport->prepare(job_, *arena_);
      transport_ = std::move(transport);
    }
  } catch (const Error& error) {
    refusal_ = error.what();
  }
  job_.ranks.clear();
  for (int rank = 0; const int seated : site.world.allgather(is_seated() ? 1 : 0)) {
    if (seated != 0) job_.ranks.push_back(rank);
    ++rank;
  }
  job_.workload.ranks = static_cast<int>(job_.ranks.size());
  const auto members = std::make_shared<const Group>(site.world.split(is_seated() ? 1 : 0));
  seat_ = {0, members->rank(), members, arena_.get(), transport_.get()};
}

LoadSeat ProbeSeat::for_loads(Duration timeout) const {
  return {site_, is_seated() ? &job_ : nullptr, is_seated() ? &seat_ : nullptr,
          Seed().with("accept"), timeout};
}

}  // namespace crosstalk
