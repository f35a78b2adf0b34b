#include "analysis/simulation/job_output.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/files.hpp"

namespace crosstalk {

std::string read_output(const std::filesystem::path& file) {
  std::error_code ignored;
  if (!std::filesystem::exists(file, ignored))
    throw InputError("{} is missing; run the export's run.sh first", file.string());
  return read_text_file(file);
}

std::vector<JobOutput> totals_of(const std::map<std::int64_t, double>& rank_ends,
                                 const CaseKey& key, const std::filesystem::path& file) {
  std::vector<JobOutput> outputs;
  for (const CaseKey::Job& job : key.jobs) {
    double& total = outputs.emplace_back().total;
    for (int rank = job.first_rank; rank < job.first_rank + job.ranks; ++rank) {
      if (!rank_ends.contains(rank))
        throw InputError("{}: rank {} never ends; check why the simulator stopped", file.string(),
                         rank);
      total = std::max(total, rank_ends.at(rank) * key.seconds_per_unit - job.offset_s);
    }
  }
  return outputs;
}

std::vector<JobOutput> iterations_of(const FlowsByPair& reported, const CaseKey& key,
                                     const std::filesystem::path& file) {
  std::vector<JobOutput> outputs(key.jobs.size());
  for (const CaseKey::Flow& flow : key.flows) {
    const int iterations = key.jobs[flow.job].iterations;
    const auto wanted = static_cast<std::size_t>(flow.count) * iterations;
    const auto found = reported.find({flow.source, flow.destination});
    if (found == reported.end() || found->second.ends.size() != wanted ||
        found->second.starts.size() != wanted)
      throw InputError(
          "{}: of the {} flows from node {} to node {}, some never finish or are there twice; "
          "check why the simulator stopped",
          file.string(), wanted, flow.source, flow.destination);
    const auto& [starts, ends] = found->second;
    JobOutput& output = outputs[flow.job];
    output.iteration_ends.resize(iterations);
    for (std::size_t i = 0; i < wanted; ++i) {
      double& latest = output.iteration_ends[i / flow.count];
      latest = std::max(latest, ends[i] * key.seconds_per_unit);
      if (key.flows_are_messages)
        output.flow_times.push_back((ends[i] - starts[i]) * key.seconds_per_unit);
    }
  }
  return outputs;
}

}  // namespace crosstalk
