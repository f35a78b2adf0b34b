#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "record/table.hpp"

// What was measured, phase by phase.
namespace crosstalk {

/// In place of a rank, in a row that stands for many.
inline constexpr std::int32_t every_rank = -1;

struct PhaseRow {
  std::int32_t arm = 0;
  std::int32_t trial = 0;
  std::string kind;                 ///< "alone", "together" or "watch"
  std::optional<std::int32_t> job;  ///< the one that ran alone
  std::int64_t open_ns = 0;
  std::int64_t close_ns = 0;
  std::int64_t clock_error_ns = 0;
  std::optional<double> cpu_busy;       ///< on rank 0's machine
  std::optional<std::string> steering;  ///< "held", "failed" or "unchecked", where it was tested
  std::optional<std::string> steering_note;
  std::optional<std::int32_t> routed_flows;     ///< the arm's, between hosts
  std::optional<std::int32_t> colliding_flows;  ///< steered apart, and still on a full link
  std::optional<std::int32_t> untraced_flows;   ///< whose probes went unanswered

  static constexpr std::string_view table = "phases";
  static auto columns() {
    return column_list(
        column("arm", &PhaseRow::arm, "row of /arms"), column("trial", &PhaseRow::trial),
        column("kind", &PhaseRow::kind), column("job", &PhaseRow::job, "row of /jobs"),
        column("open_ns", &PhaseRow::open_ns, "ns"), column("close_ns", &PhaseRow::close_ns, "ns"),
        column("clock_error_ns", &PhaseRow::clock_error_ns, "ns"),
        column("cpu_busy", &PhaseRow::cpu_busy, "share"), column("steering", &PhaseRow::steering),
        column("steering_note", &PhaseRow::steering_note),
        column("routed_flows", &PhaseRow::routed_flows),
        column("colliding_flows", &PhaseRow::colliding_flows),
        column("untraced_flows", &PhaseRow::untraced_flows));
  }
};

/// How one job fared in one phase.
struct WindowRow {
  std::int32_t phase = 0;
  std::int32_t job = 0;
  std::int64_t start_offset_ns = 0;
  std::int64_t iterations = 0;  ///< all that each rank ran, warm-up included
  std::int64_t unrecorded = 0;  ///< of those in the window, how many `max_samples` left out
  bool starved = false;
  std::optional<double> average_ns;  ///< an imported log's mean time; it has no /iterations
  std::optional<std::int64_t> resolution_ns;  ///< what its iterations' times are rounded to
  std::optional<bool> summarised;  ///< its iterations or its flows are those of `every_rank`

  static constexpr std::string_view table = "windows";
  static auto columns() {
    return column_list(column("phase", &WindowRow::phase, "row of /phases"),
                       column("job", &WindowRow::job, "row of /jobs"),
                       column("start_offset_ns", &WindowRow::start_offset_ns, "ns"),
                       column("iterations", &WindowRow::iterations, "iterations"),
                       column("unrecorded", &WindowRow::unrecorded, "iterations"),
                       column("starved", &WindowRow::starved, "flag"),
                       column("average_ns", &WindowRow::average_ns, "ns"),
                       column("resolution_ns", &WindowRow::resolution_ns, "ns"),
                       column("summarised", &WindowRow::summarised, "flag"));
  }
};

/// One iteration of one rank. It starts at the instant that the rank's previous one ends.
/// That of `every_rank` has their latest start, their latest end of compute, and their latest end.
struct IterationRow {
  std::int32_t phase = 0;
  std::int32_t job = 0;
  std::int32_t rank = 0;
  bool counted = false;
  std::int64_t iteration = 0;
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  std::int64_t compute_ns = 0;

  static constexpr std::string_view table = "iterations";
  static auto columns() {
    return column_list(column("phase", &IterationRow::phase, "row of /phases"),
                       column("job", &IterationRow::job, "row of /jobs"),
                       column("rank", &IterationRow::rank, "row of /ranks"),
                       column("iteration", &IterationRow::iteration),
                       column("start_ns", &IterationRow::start_ns, "ns"),
                       column("end_ns", &IterationRow::end_ns, "ns"),
                       column("compute_ns", &IterationRow::compute_ns, "ns"),
                       column("counted", &IterationRow::counted, "flag"));
  }
};

/// One connection from one rank to another, in one phase; or the sum of those to `every_rank`.
struct FlowRow {
  std::int32_t phase = 0;
  std::int32_t job = 0;
  std::int32_t source = 0;
  std::int32_t destination = 0;
  std::int64_t bytes = 0;  ///< payload in one iteration
  std::optional<std::int32_t> source_port;
  std::optional<std::int32_t> destination_port;
  std::optional<bool> through_nic;  ///< false where it stays inside a host
  // As set on a verbs queue pair:
  std::optional<std::int32_t> flow_label;
  std::optional<std::int32_t> path_bits;
  std::optional<std::int32_t> gid_index;
  std::optional<std::int32_t> mtu;

  std::optional<std::int32_t> flow;         ///< its number among those between the two ranks
  std::optional<std::int64_t> ece_options;  ///< as the two NICs agreed them, where they did
  std::optional<std::int32_t> pkey;

  static constexpr std::string_view table = "flows";
  static auto columns() {
    return column_list(
        column("phase", &FlowRow::phase, "row of /phases"),
        column("job", &FlowRow::job, "row of /jobs"),
        column("source", &FlowRow::source, "row of /ranks"),
        column("destination", &FlowRow::destination, "row of /ranks"),
        column("bytes", &FlowRow::bytes, "bytes"), column("source_port", &FlowRow::source_port),
        column("destination_port", &FlowRow::destination_port),
        column("through_nic", &FlowRow::through_nic, "flag"),
        column("flow_label", &FlowRow::flow_label), column("path_bits", &FlowRow::path_bits),
        column("gid_index", &FlowRow::gid_index), column("mtu", &FlowRow::mtu, "bytes"),
        column("flow", &FlowRow::flow), column("ece_options", &FlowRow::ece_options),
        column("pkey", &FlowRow::pkey));
  }
};

}  // namespace crosstalk
