#pragma once

#include <string>

#include "bench/bootstrap/launch.hpp"

// The choice of the management interface, which each rank makes alone before MPI starts.
namespace crosstalk {

struct ControlNic {
  /// Where the name is from, or why there is none.
  enum class Origin { none, flag, variable, variable_ignored };

  std::string name;  ///< on this host
  Origin origin = Origin::none;
};

/// The interface `given`, where `auto` is that of the default route. If none is given and MPI
/// carries no payload, the environment may name one.
ControlNic choose_control_nic(const std::string& given, bool mpi_has_payload);

/// Before MPI or any thread starts. Keeps MPI's messages on that interface, if there is one.
MpiStart confine_mpi(const ControlNic& nic);

/// Collective. Refuses a launch in which only some ranks have one.
void require_control_nic_everywhere(const Communicator& world, const ControlNic& own);

}  // namespace crosstalk
