#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/finding.hpp"
#include "record/detail_rows.hpp"
#include "topology/fabric.hpp"

namespace crosstalk {

/// All that an acceptance found.
struct Verdict {
  std::vector<Finding> findings;
  std::vector<std::string> untested;  ///< each "what, because why"
  std::vector<PairRow> pairs;
  std::vector<std::string> hosts;
  std::vector<std::string> nics;  ///< by rank
  /// The host of each subject that is part of one: itself, a NIC, or a NIC's link.
  std::map<std::string, std::string> host_of;
  bool emulated = false;
  int links = 0;          ///< that traffic between the launched hosts could take
  int links_covered = 0;  ///< filled to their rate in both directions, on a known path
  int rounds = 0;
  double seconds = 0;
  std::optional<double> usual_rate_bps;
  std::optional<double> usual_latency_s;
  std::optional<Fabric> inferred;             ///< where there was no blueprint
  std::map<std::string, double> link_shares;  ///< the best share of its rate that each link reached

  [[nodiscard]] bool passed() const { return !has_error(findings); }
  /// The hosts that an error names, or names a part of. A fabric-wide finding names none.
  [[nodiscard]] std::vector<std::string> hosts_to_drain() const;
  [[nodiscard]] std::string sentence() const;
};

/// Adds findings of one kind about single parts, out of so many `parts`. Where much of the cluster
/// fails at once the cause is unlikely to be in each part, and one finding says so.
void add_unless_widespread(Verdict& verdict, const std::vector<Finding>& findings, int parts,
                           std::string_view what);

/// Likewise for findings of several kinds, each of which may name many hosts or parts of them.
void add_by_code(Verdict& verdict, const std::vector<Finding>& findings);

}  // namespace crosstalk
