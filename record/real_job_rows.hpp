#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "record/plan_rows.hpp"

// What a watch saw of other programs, and what NCCL Inspector logged of them.
namespace crosstalk {

/// The key in /about of a record that holds these in place of iterations, and its values.
inline constexpr const char* observer_key = "observed_by";
inline constexpr const char* watch_observer = "watch";
inline constexpr const char* inspector_observer = "NCCL Inspector";

/// The meaning of a watch's gauge that is 1 while a NIC has its link.
inline constexpr const char* link_up_meaning = "link_up";

/// The NICs of one job's hosts, over the span that ends at `time_ns`.
struct JobRateRow {
  std::int32_t phase = 0;
  std::string job;
  std::int64_t time_ns = 0;
  std::int64_t length_ns = 0;
  std::int32_t hosts = 0;  ///< those watched
  std::int32_t nics = 0;
  std::int32_t nics_read = 0;
  std::optional<double> out_bps;
  std::optional<double> in_bps;
  std::optional<double> paused_share;  ///< of its most paused NIC
  bool shares_hosts = false;

  static constexpr std::string_view table = "job_rates";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    using Row = JobRateRow;
    return column_list(
        column("phase", &Row::phase, "row of /phases"), column("job", &Row::job),
        column("time_ns", &Row::time_ns, "ns"), column("length_ns", &Row::length_ns, "ns"),
        column("hosts", &Row::hosts, "hosts"), column("nics", &Row::nics, "NICs"),
        column("nics_read", &Row::nics_read, "NICs"), column("out_bps", &Row::out_bps, "b/s"),
        column("in_bps", &Row::in_bps, "b/s"), column("paused_share", &Row::paused_share, "share"),
        column("shares_hosts", &Row::shares_hosts, "flag"));
  }
};

/// An alert that was raised or cleared.
struct AlertRow : NoteRow {
  std::int32_t phase = 0;
  std::int64_t time_ns = 0;
  bool cleared = false;

  static constexpr std::string_view table = "alerts";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return [](const auto& visit) {
      visit(column("phase", &AlertRow::phase, "row of /phases"));
      visit(column("time_ns", &AlertRow::time_ns, "ns"));
      visit(column("cleared", &AlertRow::cleared, "flag"));
      NoteRow::columns()([&]<class Field>(const Column<NoteRow, Field>& each) {
        visit(Column<AlertRow, Field>{each.name, each.field, each.units});
      });
    };
  }
};

/// One of NCCL's, or two of its ranks that send to each other.
struct CommunicatorRow {
  std::string id;
  std::string name;
  std::int32_t ranks = 0;
  std::int32_t nodes = 0;
  std::string hosts;  ///< those with a log, one to a line

  static constexpr std::string_view table = "communicators";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    using Row = CommunicatorRow;
    return column_list(column("id", &Row::id), column("name", &Row::name),
                       column("ranks", &Row::ranks, "ranks"), column("nodes", &Row::nodes, "hosts"),
                       column("hosts", &Row::hosts));
  }
};

/// One call, over the ranks that logged it.
struct CollectiveRow {
  std::int32_t communicator = 0;
  std::string collective;
  std::int64_t size = 0;  ///< as nccl-tests gives it
  std::int64_t sequence = 0;
  std::int64_t time_ns = 0;      ///< from the first line of the logs
  std::int64_t transfer_ns = 0;  ///< without the wait for late ranks, where that can be told
  std::int64_t longest_ns = 0;
  std::int32_t ranks = 0;

  static constexpr std::string_view table = "collectives";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    using Row = CollectiveRow;
    return column_list(column("communicator", &Row::communicator, "row of /communicators"),
                       column("collective", &Row::collective), column("size", &Row::size, "bytes"),
                       column("sequence", &Row::sequence), column("time_ns", &Row::time_ns, "ns"),
                       column("transfer_ns", &Row::transfer_ns, "ns"),
                       column("longest_ns", &Row::longest_ns, "ns"),
                       column("ranks", &Row::ranks, "ranks"));
  }
};

}  // namespace crosstalk
