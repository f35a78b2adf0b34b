#include "analysis/simulation/manifest.hpp"

#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/lists.hpp"
#include "core/nesting.hpp"

namespace crosstalk {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Model::Origin, name, value, origin)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CaseKey::Job, name, work, first_rank, ranks, iterations,
                                   unscored_because, offset_s, alone_s, meets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CaseKey::Flow, source, destination, job, size, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CaseKey, folder, arm, trial, together, jobs, flows,
                                   flows_are_messages, seconds_per_unit, simulated_share)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest, simulator, run_id, calibration_run_id,
                                   calibration_arms, settings, limits, cases)

namespace {

bool is_valid_case(const CaseKey& key) {
  const auto is_job = [&](int job) { return job >= 0 && job < std::ssize(key.jobs); };
  const auto has_size = [&](const CaseKey::Job& job) {
    return std::ranges::all_of(job.meets, is_job) && job.iterations > 0 &&
           job.iterations < 1 << 25 && job.ranks > 0 && job.ranks <= most_ranks &&
           job.first_rank >= 0 && job.first_rank <= most_ranks;
  };
  const auto is_share = [](double value) { return value > 0 && value <= 1; };
  const auto has_job = [&](const CaseKey::Flow& flow) {
    return is_job(flow.job) && flow.count > 0;
  };
  return key.folder.find_first_of("/.") == std::string::npos && is_share(key.seconds_per_unit) &&
         is_share(key.simulated_share) && !key.jobs.empty() &&
         std::ranges::all_of(key.jobs, has_size) && std::ranges::all_of(key.flows, has_job);
}

}  // namespace

std::string manifest_json(const Manifest& manifest, bool is_whole) {
  nlohmann::json json = manifest;
  if (!is_whole) json["cases"] = manifest.cases.size();
  return json.dump(is_whole ? -1 : 2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

Manifest read_manifest(const std::filesystem::path& folder) {
  const std::string path = (folder / manifest_name).string();
  const std::string text = read_text_file(path);
  check_nesting(text, path);
  try {
    auto manifest = nlohmann::json::parse(text).get<Manifest>();
    if (!std::ranges::all_of(manifest.cases, is_valid_case))
      throw InputError("{} has an impossible case; export again", path);
    return manifest;
  } catch (const nlohmann::json::exception& error) {
    throw InputError("{} is not as this version's `export` writes it; export again: {}", path,
                     error.what());
  }
}

}  // namespace crosstalk
