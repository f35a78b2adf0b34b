#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/reports/verdict/parts.hpp"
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
  bool emulated = false;
  int links = 0;          ///< that traffic between the launched hosts could take
  int links_covered = 0;  ///< filled to their rate in both directions, on a known path
  int rounds = 0;
  double seconds = 0;
  std::optional<double> usual_rate_bps;
  std::optional<double> usual_latency_s;
  std::optional<Fabric> inferred;             ///< where there was no fabric file
  std::map<std::string, double> link_shares;  ///< the best share of its rate that each link reached
  std::vector<TestedPart> parts;              ///< none in an older record
  std::optional<std::int64_t> time_s;         ///< since 1970

  [[nodiscard]] bool passed() const { return !has_error(findings); }
  /// Whether every stage that was asked for ran to its end.
  [[nodiscard]] bool is_complete() const;
  /// Those that were not launched, or stopped answering.
  [[nodiscard]] std::vector<std::string> hosts_missing() const;
  /// The hosts that an error names, or names a part of. A fabric-wide finding names none.
  [[nodiscard]] std::vector<std::string> hosts_to_drain() const;
  [[nodiscard]] std::string sentence() const;
};

}  // namespace crosstalk
