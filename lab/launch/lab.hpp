#pragma once

#include <string>

#include "core/process.hpp"
#include "lab/options.hpp"

namespace crosstalk {

/// The hidden command by which `mpirun` enters a host of the lab, in place of ssh.
inline constexpr const char* lab_agent_command = "lab-agent";

/// Builds the fabric, and runs `program` on it through `mpirun`, one rank on each NIC. Gives
/// `mpirun`'s exit status.
int run_lab(const std::string& fabric_text, const LabOptions& options, const Command& program);

/// Becomes a shell on `host` that runs `words`, as ssh would.
[[noreturn]] void enter_lab_host(const std::string& host, const Command& words);

}  // namespace crosstalk
