#pragma once

#include "analysis/simulation/job_output.hpp"

namespace crosstalk {

inline constexpr std::string_view ns3_drop_line = " Drop: ";

/// A row of fct.txt.
struct Ns3Completion {
  int source = 0;
  int destination = 0;
  std::int64_t source_port = 0;
  std::int64_t size = 0;
  double start_ns = 0;
  double duration_ns = 0;
};

std::vector<Ns3Completion> read_ns3_completions(const std::filesystem::path& folder);

/// From pfc.txt, if it is there. As in a record, a job has all the pauses of its NICs.
void count_ns3_pauses(const std::filesystem::path& folder, const CaseKey& key,
                      std::vector<JobOutput>& outputs);

}  // namespace crosstalk
