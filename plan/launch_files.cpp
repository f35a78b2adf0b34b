#include "plan/launch_files.hpp"

#include <fmt/format.h>

#include <cctype>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "topology/locations.hpp"

namespace crosstalk {
namespace {

/// A file may name a host by its GUID or by any text, and a launcher would misread that.
const std::string& launchable_name(const Cluster& cluster, int rank) {
  const std::string& name = cluster.hosts[cluster.host_of_rank[rank]];
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '.' || letter == '_';
  };
  if (!std::ranges::all_of(name, is_plain) || name.starts_with('-'))
    throw InputError("'{}' is not a host name that a launcher can use; rename it in the fabric",
                     name);
  return name;
}

/// Hosts that differ only in the number that ends their names.
class NumberedHosts {
 public:
  explicit NumberedHosts(std::string_view name) : stem_(stem_of(name)) {
    runs_.push_back({name.substr(stem_.size()), name.substr(stem_.size())});
  }

  /// False if `name` is not one of these.
  bool add(std::string_view name) {
    const std::string_view digits = name.substr(stem_of(name).size());
    const auto number = to_integer(digits);
    const auto last = to_integer(runs_.back().second);
    if (stem_of(name) != stem_ || !number || !last) return false;
    if (*number - 1 == *last && digits == fmt::format("{:0{}}", *number, runs_.back().first.size()))
      runs_.back().second = digits;
    else
      runs_.emplace_back(digits, digits);
    return true;
  }

  [[nodiscard]] std::string text() const {
    std::vector<std::string> parts;
    parts.reserve(runs_.size());
    for (const auto& [first, last] : runs_)
      parts.push_back(first == last ? std::string(first) : fmt::format("{}-{}", first, last));
    if (parts.size() == 1 && parts.front() == runs_.front().first)
      return std::string(stem_) + parts.front();
    return fmt::format("{}[{}]", stem_, join(parts, ","));
  }

 private:
  static std::string_view stem_of(std::string_view name) {
    return name.substr(0, name.find_last_not_of("0123456789") + 1);
  }

  std::string_view stem_;
  std::vector<std::pair<std::string_view, std::string_view>> runs_;
};

}  // namespace

std::string open_mpi_rankfile(const Job& job, const Cluster& cluster, int cores_per_rank) {
  const auto locations =
      locate_ranks(cluster.fabric.get(), cluster.host_of_rank, cluster.nic_of_rank);
  std::string text;
  for (std::size_t position = 0; position < job.ranks.size(); ++position) {
    const int rank = job.ranks[position];
    const int first = locations[rank].rail * cores_per_rank;
    text += fmt::format("rank {}={} slot={}{}\n", position, launchable_name(cluster, rank), first,
                        cores_per_rank > 1 ? fmt::format("-{}", first + cores_per_rank - 1) : "");
  }
  return text;
}

std::string slurm_host_file(const Job& job, const Cluster& cluster) {
  std::string text;
  for (const int rank : job.ranks) text += launchable_name(cluster, rank) + '\n';
  return text;
}

std::string slurm_host_list(const Job& job, const Cluster& cluster) {
  std::set<int> seen;
  std::vector<std::string> hosts;
  for (const int rank : job.ranks)
    if (const int host = cluster.host_of_rank[rank]; seen.insert(host).second)
      hosts.push_back(cluster.hosts[host]);
  return slurm_host_list(hosts);
}

std::string slurm_host_list(const std::vector<std::string>& hosts) {
  std::vector<NumberedHosts> groups;
  for (const std::string& host : hosts)
    if (groups.empty() || !groups.back().add(host)) groups.emplace_back(host);
  std::vector<std::string> parts;
  parts.reserve(groups.size());
  for (const NumberedHosts& group : groups) parts.push_back(group.text());
  return join(parts, ",");
}

}  // namespace crosstalk
