#pragma once

// The variables by which the lab, or a site's module file, tells a run about its surroundings.
namespace crosstalk {

inline constexpr const char* fabric_variable = "CROSSTALK_FABRIC";  ///< the default for --fabric
inline constexpr const char* nic_variable = "CROSSTALK_NIC";        ///< the default for --nic
inline constexpr const char* lab_variable = "CROSSTALK_LAB";        ///< set when emulated

}  // namespace crosstalk
