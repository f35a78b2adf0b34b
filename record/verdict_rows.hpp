#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "record/table.hpp"

// What `accept` found, beyond /pairs, /notes and the traced fabric.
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
  std::optional<std::int64_t> time_s;  ///< when it was given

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
                       column("usual_latency_s", &VerdictRow::usual_latency_s, "s"),
                       column("time_s", &VerdictRow::time_s, "s since 1970"));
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

/// A host, a NIC or a link, and how it ended.
struct VerdictPartRow {
  std::string kind;
  std::string name;
  std::string state;
  std::string reason;
  std::string lower_device;
  std::string lower_port;
  std::string upper_device;
  std::string upper_port;
  std::int32_t tier = 0;  ///< of a link's lower end
  std::string alias;      ///< a NIC's name in `doctor`'s findings
  std::string cable;      ///< a NIC's link
  std::optional<double> rate_bps;
  std::optional<double> line_rate_bps;

  static constexpr std::string_view table = "verdict_parts";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    using Row = VerdictPartRow;
    return column_list(
        column("kind", &Row::kind), column("name", &Row::name), column("state", &Row::state),
        column("reason", &Row::reason), column("lower_device", &Row::lower_device),
        column("lower_port", &Row::lower_port), column("upper_device", &Row::upper_device),
        column("upper_port", &Row::upper_port), column("tier", &Row::tier),
        column("alias", &Row::alias), column("cable", &Row::cable),
        column("rate_bps", &Row::rate_bps, "b/s"),
        column("line_rate_bps", &Row::line_rate_bps, "b/s"));
  }
};

struct VerdictTables {
  std::vector<VerdictRow> totals;  ///< one row, or none
  std::vector<VerdictUntestedRow> untested;
  std::vector<VerdictHostRow> hosts;
  std::vector<VerdictNicRow> nics;
  std::vector<VerdictLinkRow> links;
  std::vector<VerdictPartRow> parts;
};

}  // namespace crosstalk
