#pragma once

#include <map>
#include <string>
#include <vector>

#include "bench/host/nics.hpp"

namespace crosstalk {

/// Environment variables, by their names.
using Variables = std::map<std::string, std::string>;

/// Before MPI or any thread starts. What keeps this MPI library's messages on `interface`.
Variables settings_confining_mpi(const std::string& interface, const std::vector<Nic>& interfaces);

/// Open MPI's. It aborts if it has both an include list and an exclude list, wherever each is from,
/// so this replaces the one that the site may have.
Variables open_mpi_settings(const std::string& interface, const std::vector<Nic>& interfaces,
                            bool site_has_include_list);

}  // namespace crosstalk
