#pragma once

#include <functional>
#include <string>

#include "bench/bootstrap/mpi_settings.hpp"
#include "core/error.hpp"

namespace crosstalk {

class Communicator;

struct MpiStart {
  Variables settings;  ///< in the environment only while MPI starts
  /// What to try if the ranks do not come together.
  std::string advice = "keep MPI off the fabric with --control-nic";
  /// The settings may be this host's alone, and MPI may end the launch for that with no word of us.
  bool advises_if_ended = false;
};

/// Whether this process is one of the ranks that `mpirun` or `srun` started.
bool is_launched();

/// Whether this process will be rank 0, as far as the launcher says before MPI starts.
bool is_first_of_launch();

/// The cause and the fix, where the launcher started another number of ranks than MPI joined, or
/// empty.
std::string launch_mismatch(const Communicator& world);

/// Starts MPI and runs `body` on this rank. A failure that only this rank knows of is printed with
/// its rank and host, and aborts the launch, so that no other rank waits for it.
/// `before_leaving` runs before any rank can exit, which may make the launcher kill the others.
ExitStatus run_as_rank(const std::function<void(const Communicator& world)>& body,
                       const MpiStart& start = {},
                       const std::function<void(ExitStatus)>& before_leaving = nullptr);

/// Runs `step` on every rank. If it fails on any, the lowest such rank prints why, and every rank
/// leaves `run_as_rank` with that failure's status. `step` must not wait for other ranks.
void all_or_none(const Communicator& world, const std::function<void()>& step);

}  // namespace crosstalk
