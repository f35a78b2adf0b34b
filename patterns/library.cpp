#include "patterns/library.hpp"

#include <climits>

#include "core/error.hpp"
#include "patterns/direct.hpp"

namespace crosstalk {

Range library_shard(Collective collective, const Workload& work, int owner) {
  const Bytes unit = collective == Collective::reduce_scatter ? library_word : 1;
  const Range units = Range{0, work.size / unit}.part(owner, work.ranks);
  return {units.offset * unit, units.size * unit};
}

Schedule library_allreduce(const Workload& work, int /*rank*/) {
  return {.buffer_size = 2 * work.size,
          .outcomes = {{{work.size, work.size}, Outcome::all_ranks, 0}}};
}

Schedule library_reduce_scatter(const Workload& work, int rank) {
  const Range own = library_shard(Collective::reduce_scatter, work, rank);
  return {.buffer_size = work.size + own.size,
          .outcomes = {{{work.size, own.size}, Outcome::all_ranks, own.offset}}};
}

Schedule library_allgather(const Workload& work, int /*rank*/) {
  Schedule schedule{.buffer_size = 2 * work.size};
  for (int owner = 0; owner < work.ranks; ++owner)
    schedule.outcomes.push_back(
        {library_shard(Collective::allgather, work, owner).shifted(work.size), owner, 0});
  return schedule;
}

Schedule library_alltoall(const Workload& work, int rank) {
  const Range own = library_shard(Collective::alltoall, work, rank);
  Schedule schedule{.buffer_size = work.size + own.size * work.ranks};
  for (int sender = 0; sender < work.ranks; ++sender)
    schedule.outcomes.push_back({landing_place(work, own, sender), sender, own.offset});
  return schedule;
}

Bytes aligned_library_size(const Pattern& pattern, const Workload& work) {
  const Bytes unit =
      pattern.shard_alignment * (pattern.collective == Collective::allreduce ? 1 : work.ranks);
  return pattern.shard_alignment > 1 && work.size > unit ? work.size / unit * unit : work.size;
}

void check_library_size(const Pattern& pattern, const Workload& work) {
  const auto refuse_remainder = [&](Bytes unit, std::string_view reason) {
    if (work.size % unit != 0)
      throw InputError("{} {}, so its size must be a multiple of {}; use {}", pattern.name, reason,
                       unit, (work.size / unit + 1) * unit);
  };
  if (pattern.reduces) refuse_remainder(library_word, "sums 32-bit words");
  if (!pattern.has_int_counts) return;
  if (pattern.reduces) {
    if (work.size / library_word > INT_MAX)
      throw InputError(
          "{} counts its words in an int, so its size must be under 8 GiB; the ring "
          "patterns have no such limit",
          pattern.name);
  } else if (work.size + work.ranks > INT_MAX) {
    refuse_remainder(work.ranks, "cannot address uneven shards beyond 2 GiB");
  }
}

}  // namespace crosstalk
