#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "record/table.hpp"

// What a finished `accept` found, beyond /pairs, /notes and the traced fabric.
namespace crosstalk {

struct VerdictRow {
  bool passed = false;
  std::int32_t findings = 0;  ///< they are the first rows of /notes
  bool emulated = false;
  std::int32_t links = 0;
  std::int32_t links_covered = 0;
  std::int32_t rounds = 0;
  double seconds = 0;
  std::optional<double> usual_rate_bps;
  std::optional<double> usual_latency_s;

  static constexpr std::string_view table = "verdict";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(column("passed", &VerdictRow::passed, "flag"),
                       column("findings", &VerdictRow::findings, "rows of /notes"),
                       column("emulated", &VerdictRow::emulated, "flag"),
                       column("links", &VerdictRow::links, "links"),
                       column("links_covered", &VerdictRow::links_covered, "links"),
                       column("rounds", &VerdictRow::rounds, "rounds"),
                       column("seconds", &VerdictRow::seconds, "s"),
                       column("usual_rate_bps", &VerdictRow::usual_rate_bps, "b/s"),
                       column("usual_latency_s", &VerdictRow::usual_latency_s, "s"));
  }
};

struct VerdictUntestedRow {
  std::string what;  ///< and why

  static constexpr std::string_view table = "verdict_untested";
  static constexpr bool may_be_absent = true;
  static auto columns() { return column_list(column("what", &VerdictUntestedRow::what)); }
};

struct VerdictHostRow {
  std::string name;

  static constexpr std::string_view table = "verdict_hosts";
  static constexpr bool may_be_absent = true;
  static auto columns() { return column_list(column("name", &VerdictHostRow::name)); }
};

/// One for each rank.
struct VerdictNicRow {
  std::string name;

  static constexpr std::string_view table = "verdict_nics";
  static constexpr bool may_be_absent = true;
  static auto columns() { return column_list(column("name", &VerdictNicRow::name)); }
};

struct VerdictLinkRow {
  std::string name;
  double share = 0;  ///< the best share of its rate that it reached

  static constexpr std::string_view table = "verdict_links";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(column("name", &VerdictLinkRow::name),
                       column("share", &VerdictLinkRow::share, "share"));
  }
};

struct VerdictTables {
  std::vector<VerdictRow> totals;  ///< one row, or none
  std::vector<VerdictUntestedRow> untested;
  std::vector<VerdictHostRow> hosts;
  std::vector<VerdictNicRow> nics;
  std::vector<VerdictLinkRow> links;
};

}  // namespace crosstalk
