#pragma once

#include <string>
#include <vector>

#include "lab/faults.hpp"
#include "lab/options.hpp"
#include "topology/fabric.hpp"

namespace crosstalk {

inline constexpr const char* lab_launcher_name = "crosstalk-lab";

/// Refuses a fabric that the lab cannot build as it is described.
void check_buildable(const Fabric& fabric);

/// Refuses flags and faults that the chosen kind of NIC cannot have.
void check_link_layer(const LabOptions& options, const FaultyFabric& built);

/// Sentences on where the lab's numbers will differ from this fabric's.
std::vector<std::string> lab_warnings(const Fabric& fabric, const LabOptions& options, int cores);

}  // namespace crosstalk
