#pragma once

// The variables by which the lab, or a site's module file, tells a run about its surroundings.
namespace crosstalk {

inline constexpr const char* fabric_variable = "CROSSTALK_FABRIC";    ///< the default for --fabric
inline constexpr const char* nic_variable = "CROSSTALK_NIC";          ///< the default for --nic
inline constexpr const char* lab_variable = "CROSSTALK_LAB";          ///< set when emulated
inline constexpr const char* classes_variable = "CROSSTALK_CLASSES";  ///< the default for `classes`
/// The default for --control-nic, where MPI carries no payload.
inline constexpr const char* control_nic_variable = "CROSSTALK_CONTROL_NIC";
/// A folder with a file of emulated ethtool statistics for each of the host's NICs.
inline constexpr const char* lab_counters_variable = "CROSSTALK_LAB_COUNTERS";

}  // namespace crosstalk
