#pragma once

#include "patterns/pattern.hpp"

// Buffers and outcomes of a library's own collectives. They have no steps. The input lies at
// offset 0, and the output at offset `size`.
namespace crosstalk {

/// A library sums 32-bit words, where a schedule sums bytes.
inline constexpr Bytes library_word = 4;

Schedule library_allreduce(const Workload& work, int rank);
Schedule library_reduce_scatter(const Workload& work, int rank);
Schedule library_allgather(const Workload& work, int rank);
Schedule library_alltoall(const Workload& work, int rank);

/// The part of the vector that `owner` contributes or ends up with.
Range library_shard(Collective collective, const Workload& work, int owner);

/// `work.size`, rounded down to aligned shards where it is large enough for those.
Bytes aligned_library_size(const Pattern& pattern, const Workload& work);

/// Refuses a size that one call of the collective cannot express.
void check_library_size(const Pattern& pattern, const Workload& work);

}  // namespace crosstalk
