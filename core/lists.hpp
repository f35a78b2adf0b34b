#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace crosstalk {

/// The most ranks, NICs or hosts that any list or fabric may hold.
inline constexpr int most_ranks = 1 << 21;

/// "0-1,6,4-2" in the order written. Repeats are kept, for the caller to judge.
std::vector<int> parse_rank_list(std::string_view text);
std::string format_rank_list(std::span<const int> ranks);

/// A Slurm host list, such as "node[01-04,09],rack[1-2]n[1-3]".
std::vector<std::string> parse_host_list(std::string_view text);

/// In lower case, with a hyphen for each character that DNS cannot hold.
std::string as_dns_name(std::string_view name);

/// Whether two names are of one host: equal, or one is the other without its domain.
bool same_host(std::string_view one, std::string_view other);

/// Finds hosts by a name that may have a domain more or less.
class HostIndex {
 public:
  /// They are numbered from 0, in this order.
  void add(const std::string& name);
  /// The host of just that name, or else all that it could mean.
  [[nodiscard]] std::vector<int> find(std::string_view name) const;

 private:
  std::unordered_map<std::string, std::vector<std::pair<std::string, int>>> by_short_name_;
  int count_ = 0;
};

}  // namespace crosstalk
