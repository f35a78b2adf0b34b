#pragma once

#include <vector>

#include "plan/transport_options.hpp"

namespace crosstalk {

/// What the planner and `accept` read of the real transports' traits, for tests that link no MPI.
inline std::vector<TransportTraits> sample_transports() {
  return {
      {.name = "verbs",
       .protocol = Protocol::rdma,
       .owns_flows = true,
       .sets_traffic_class = true,
       .survives_dead_peer = true},
      {.name = "mpi", .protocol = Protocol::library},
      {.name = "tcp", .protocol = Protocol::tcp, .owns_flows = true, .sets_traffic_class = true},
      {.name = "shm", .protocol = Protocol::memory},
      {.name = "nccl",
       .protocol = Protocol::library,
       .takes_steering = true,
       .runs_schedules = false,
       .needs_gpu_memory = true}};
}

}  // namespace crosstalk
