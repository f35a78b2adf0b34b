#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "record/table.hpp"

namespace crosstalk {

// Tables that a record may lack, and that then read as empty.

/// The path that one flow with payload took in one phase.
struct PathRow {
  std::int32_t phase = 0;
  std::int32_t job = 0;
  std::int32_t source = 0;
  std::int32_t destination = 0;
  std::int32_t flow = 0;
  std::int64_t bytes = 0;
  std::string learnt;                ///< "traced", "tables", "blueprint", "measured" or "unknown"
  std::optional<std::string> links;  ///< one to a line, as in "leaf0-spine1 up"
  std::optional<std::string> hops;   ///< the addresses that answered, one to a line
  std::optional<bool> free_path;     ///< whether one of its paths had no other job's flow

  static constexpr std::string_view table = "paths";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(column("phase", &PathRow::phase, "row of /phases"),
                       column("job", &PathRow::job, "row of /jobs"),
                       column("source", &PathRow::source, "row of /ranks"),
                       column("destination", &PathRow::destination, "row of /ranks"),
                       column("flow", &PathRow::flow), column("bytes", &PathRow::bytes, "bytes"),
                       column("learnt", &PathRow::learnt), column("links", &PathRow::links),
                       column("hops", &PathRow::hops),
                       column("free_path", &PathRow::free_path, "flag"));
  }
};

/// Something that happened during a phase, such as a link's flap.
struct EventRow {
  std::int32_t phase = 0;
  std::int64_t time_ns = 0;
  std::optional<std::int64_t> length_ns;
  std::string code;
  std::string subject;
  std::string summary;

  static constexpr std::string_view table = "events";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(column("phase", &EventRow::phase, "row of /phases"),
                       column("time_ns", &EventRow::time_ns, "ns"),
                       column("length_ns", &EventRow::length_ns, "ns"),
                       column("code", &EventRow::code), column("subject", &EventRow::subject),
                       column("summary", &EventRow::summary));
  }
};

/// One rank's counted iterations in a phase whose /iterations has only the job's.
struct RankTotalRow {
  std::int32_t phase = 0;
  std::int32_t job = 0;
  std::int32_t rank = 0;
  std::int64_t length_ns = 0;
  std::int64_t compute_ns = 0;
  std::int64_t longest_ns = 0;
  std::int64_t longest_iteration = 0;

  static constexpr std::string_view table = "rank_totals";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(column("phase", &RankTotalRow::phase, "row of /phases"),
                       column("job", &RankTotalRow::job, "row of /jobs"),
                       column("rank", &RankTotalRow::rank, "row of /ranks"),
                       column("length_ns", &RankTotalRow::length_ns, "ns"),
                       column("compute_ns", &RankTotalRow::compute_ns, "ns"),
                       column("longest_ns", &RankTotalRow::longest_ns, "ns"),
                       column("longest_iteration", &RankTotalRow::longest_iteration));
  }
};

/// How much of one phase a rank spent with a send under way, sampled every millisecond.
struct SendingRow {
  std::int32_t phase = 0;
  std::int32_t job = 0;
  std::int32_t rank = 0;
  double share = 0;

  static constexpr std::string_view table = "sending";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(column("phase", &SendingRow::phase, "row of /phases"),
                       column("job", &SendingRow::job, "row of /jobs"),
                       column("rank", &SendingRow::rank, "row of /ranks"),
                       column("share", &SendingRow::share, "share"));
  }
};

/// One end of one message of a counted iteration: when it was posted, or when it had arrived.
struct MessageRow {
  std::int32_t phase = 0;
  std::int32_t job = 0;
  std::int32_t source = 0;
  std::int32_t destination = 0;
  std::int64_t iteration = 0;
  std::int32_t number = 0;  ///< among the iteration's messages between these two
  bool arrived = false;
  std::int64_t bytes = 0;
  std::int64_t time_ns = 0;

  static constexpr std::string_view table = "messages";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(column("phase", &MessageRow::phase, "row of /phases"),
                       column("job", &MessageRow::job, "row of /jobs"),
                       column("source", &MessageRow::source, "row of /ranks"),
                       column("destination", &MessageRow::destination, "row of /ranks"),
                       column("iteration", &MessageRow::iteration),
                       column("number", &MessageRow::number),
                       column("arrived", &MessageRow::arrived, "flag"),
                       column("bytes", &MessageRow::bytes, "bytes"),
                       column("time_ns", &MessageRow::time_ns, "ns"));
  }
};

/// One of `accept`'s tests from one NIC to another.
struct PairRow {
  std::int32_t round = 0;
  std::int32_t source = 0;
  std::int32_t destination = 0;
  std::string test;  ///< "latency", "paths", "bandwidth", "retest", "uplinks", "incast" or "gpu"
  std::optional<double> latency_ns;
  std::optional<double> rate_bps;
  std::optional<double> line_rate_bps;  ///< of its path's slowest link
  std::optional<std::string> links;
  std::optional<std::string> error;  ///< why it has no latency or rate
  std::optional<std::int64_t> resends;

  [[nodiscard]] bool is_stream() const { return test != "latency"; }
  /// Those that share a link by design say nothing of its rate.
  [[nodiscard]] bool shows_rate() const {
    return is_stream() && test != "paths" && test != "uplinks" && test != "incast";
  }

  static constexpr std::string_view table = "pairs";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(
        column("round", &PairRow::round), column("source", &PairRow::source, "row of /ranks"),
        column("destination", &PairRow::destination, "row of /ranks"),
        column("test", &PairRow::test), column("latency_ns", &PairRow::latency_ns, "ns"),
        column("rate_bps", &PairRow::rate_bps, "b/s"),
        column("line_rate_bps", &PairRow::line_rate_bps, "b/s"), column("links", &PairRow::links),
        column("error", &PairRow::error), column("resends", &PairRow::resends, "events"));
  }
};

}  // namespace crosstalk
