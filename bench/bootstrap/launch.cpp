#include "bench/bootstrap/launch.hpp"

#include <cstdio>
#include <cstdlib>
#include <thread>

#include "bench/bootstrap/communicator.hpp"
#include "bench/bootstrap/start_watch.hpp"
#include "bench/host/machine.hpp"
#include "core/descriptor.hpp"
#include "core/files.hpp"
#include "core/log.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

// Only the main thread calls MPI. Open MPI tolerates other threads at any level, and above the
// lowest it takes locks that add a quarter to a small message's time.
#ifdef OPEN_MPI
constexpr int wanted_threading = MPI_THREAD_SINGLE;
#else
constexpr int wanted_threading = MPI_THREAD_FUNNELED;
#endif

/// A failure that every rank knows of, and that one has printed.
struct SharedFailure {
  ExitStatus status;
};

/// NCCL and UCX read some of the same variables later, and must find the user's. Gives the level
/// of threading.
int start_mpi(const Variables& settings) {
  std::map<std::string, std::optional<std::string>> users;
  for (const auto& [name, value] : settings) {
    users[name] = environment_value(name.c_str());
    ::setenv(name.c_str(), value.c_str(), 1);
  }
  int threading = 0;
  MPI_Init_thread(nullptr, nullptr, wanted_threading, &threading);
  for (const auto& [name, value] : users) {
    if (value)
      ::setenv(name.c_str(), value->c_str(), 1);
    else
      ::unsetenv(name.c_str());
  }
  return threading;
}

}  // namespace

bool is_launched() {
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"},
                             [](const char* name) { return environment_value(name).has_value(); });
}

bool is_first_of_launch() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"})
    if (const auto rank = environment_value(name)) return *rank == "0";
  return true;
}

std::string launch_mismatch(const Communicator& world) {
  // Slurm's is last: under mpirun it counts the daemons.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const auto started = to_integer(environment_value(name).value_or(""));
    if (!started) continue;
    if (*started == world.size()) break;
    return fmt::format(
        "the launcher started {} ({}), but MPI joined {}; launch with the mpirun of the MPI that "
        "this program was built with, or with srun --mpi=pmix",
        counted(*started, "rank"), name, world.size());
  }
  return "";
}

ExitStatus run_as_rank(const std::function<void(const Communicator& world)>& body,
                       const MpiStart& start,
                       const std::function<void(ExitStatus)>& before_leaving) {
  StartWatch watch(start);
  raise_descriptor_limit();
  const int threading = start_mpi(start.settings);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  watch.mpi_has_started(rank);
  if (rank != 0) is_verbose = false;  // the others would say the same
  ExitStatus status = ExitStatus::fine;
  try {
    const Communicator world = Communicator::world();
    all_or_none(world, [&] {
      if (threading < wanted_threading)
        throw InputError(
            "this MPI library forbids threads, and the counter sampler is one; use a "
            "build with MPI_THREAD_FUNNELED");
    });
    watch.ranks_have_met();
    body(world);
  } catch (const SharedFailure& failure) {
    status = failure.status;
  } catch (const std::exception& failure) {
    fmt::print(stderr, "crosstalk: error: rank {} on {}: {}\n", rank, host_name(), failure.what());
    // A launcher kills all at the first abort, and may lose what it has not yet passed on.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    MPI_Abort(MPI_COMM_WORLD, static_cast<int>(status_of(failure)));
  }
  if (before_leaving) before_leaving(status);
  MPI_Finalize();
  return status;
}

void all_or_none(const Communicator& world, const std::function<void()>& step) {
  std::string message;
  ExitStatus status = ExitStatus::fine;
  try {
    step();
  } catch (const std::exception& failure) {
    message = failure.what();
    status = status_of(failure);
  }
  const auto speaker = world.min(status == ExitStatus::fine ? world.size() : world.rank());
  if (speaker == world.size()) return;
  if (speaker == world.rank()) fmt::print(stderr, "crosstalk: error: {}\n", message);
  // Also holds the others back until the message is out: a launcher kills all at the first exit.
  const auto shared = world.max(speaker == world.rank() ? static_cast<int>(status) : 0);
  throw SharedFailure{static_cast<ExitStatus>(shared)};
}

}  // namespace crosstalk
