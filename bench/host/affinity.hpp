#pragma once

#include <string>
#include <vector>

namespace crosstalk {

/// Where a rank's data lives.
struct RankAffinity {
  std::vector<int> cpus;
  std::string gpu;  ///< its PCI address, or empty
};

/// For each of a host's ranks, the nearest of the NICs at these PCI addresses: to its GPU where it
/// has one, or else to its cores. Equally near NICs are dealt out in turn.
std::vector<int> nearest_nics(const std::vector<RankAffinity>& ranks,
                              const std::vector<std::string>& nics);

inline constexpr const char* across_pcie_switch = "a PCIe switch";

/// What lies between two PCI devices, in words: "a PCIe switch", "the CPU" or "the link between
/// NUMA nodes". Empty where either is unknown.
std::string pci_crossing(const std::string& one, const std::string& other);

}  // namespace crosstalk
