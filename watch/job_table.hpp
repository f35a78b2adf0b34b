#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace crosstalk {

struct ListedJob {
  std::string name;
  std::vector<std::string> hosts;

  bool operator==(const ListedJob&) const = default;
};

/// The running jobs of squeue's output, or of any table with a column of jobs and one of hosts.
std::vector<ListedJob> parse_job_table(std::string_view text, const std::string& file);

}  // namespace crosstalk
