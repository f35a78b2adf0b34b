#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "bench/checks/launch_notes.hpp"
#include "bench/memory/buffer.hpp"
#include "bench/transports/transport.hpp"

namespace crosstalk {

/// The least buffer that a rank needs for probes.
inline constexpr Bytes probe_buffer_size = mebibyte;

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
  LaunchNotes notes;
};

/// Collective. Refuses, before any traffic, a NIC that a transport cannot use and buffers that
/// cannot fit in memory.
RankResources allocate_resources(const RankContext& context, const Plan& plan);

/// A generous guess at the iterations that a rank with this schedule runs in a phase.
std::int64_t likely_samples(const Job& job, const Timing& timing, const Schedule& schedule);

}  // namespace crosstalk
