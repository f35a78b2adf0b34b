#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "bench/memory/buffer.hpp"
#include "bench/transports/transport.hpp"

namespace crosstalk {

/// This rank's place in one arm.
struct JobMembership {
  int job = 0;       ///< in the arm
  int position = 0;  ///< in the job
  std::shared_ptr<const Communicator> members;
  Arena* arena = nullptr;
  Transport* transport = nullptr;  ///< null where the whole job shares memory
};

/// This rank's place in every arm, and the buffers and devices that serve all of them.
struct RankResources {
  std::vector<std::optional<JobMembership>> by_arm;

  std::map<Memory, std::unique_ptr<Arena>> arenas;
  std::map<std::string, std::unique_ptr<Transport>> transports;  ///< released before their memory
};

/// Collective. Refuses, before any traffic, a NIC that a transport cannot use and buffers that
/// cannot fit in memory.
RankResources allocate_resources(RankContext& context, const Plan& plan);

std::unique_ptr<Arena> make_arena(const RankContext& context, Memory memory, Bytes size,
                                  bool is_shared = false);

/// A generous guess at the iterations that a rank with this schedule runs in a phase.
std::int64_t likely_samples(const Job& job, const Timing& timing, const Schedule& schedule);

}  // namespace crosstalk
