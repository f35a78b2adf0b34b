#pragma once

#include <optional>
#include <string>

#include "analysis/fabric/bisection.hpp"
#include "analysis/fabric/cost.hpp"
#include "analysis/fabric/tiers.hpp"

namespace crosstalk {

/// What only the user knows.
struct FabricAssumptions {
  PartValues prices;
  PartValues watts;
  std::optional<double> link_mtbf_seconds;
  std::optional<double> bad_host_share;
  double confidence = 0.99;
  int spare_hosts = 0;  ///< among the fabric's hosts
};

struct FabricDescription {
  struct Spares {
    int working_hosts = 0;
    int held_hosts = 0;
    int held_nics = 0;
    std::optional<double> expected_bad;
    std::optional<int> needed;
    std::optional<double> chance_held_suffice;

    [[nodiscard]] double held_share() const {
      return static_cast<double>(held_hosts) / working_hosts;
    }
  };

  const Fabric& fabric;
  FabricAssumptions assumptions;
  PartCounts parts;
  int links = 0;
  int rails = 0;
  int cabled_nic_ports = 0;
  std::vector<std::pair<Rate, int>> links_by_rate;  ///< fastest first
  std::vector<TierFigures> tiers;
  Bisection bisection;
  std::optional<PartsTotal> cost;
  std::optional<PartsTotal> power;
  std::optional<double> seconds_to_first_failure;
  std::optional<Spares> spares;
  /// The file's notes, and what it lacks with how to supply it.
  std::vector<std::string> notes;
};

FabricDescription describe_fabric(const Fabric& fabric, const FabricAssumptions& assumptions);

std::string fabric_text(const FabricDescription& description);
std::string fabric_json(const FabricDescription& description);

}  // namespace crosstalk
