#pragma once

#include <filesystem>
#include <set>

#include "analysis/simulation/case_key.hpp"
#include "analysis/simulation/model.hpp"

namespace crosstalk {

/// What an export's folder says of itself, in manifest.json.
struct Manifest {
  std::string simulator;
  // In decimal, or empty:
  std::string run_id;
  std::string calibration_run_id;
  std::vector<std::string> calibration_arms;
  std::vector<Model::Origin> settings;
  std::set<std::string> limits;
  std::vector<CaseKey> cases;
};

inline constexpr const char* manifest_name = "manifest.json";

std::string manifest_json(const Manifest& manifest, bool is_whole);
Manifest read_manifest(const std::filesystem::path& folder);

}  // namespace crosstalk
