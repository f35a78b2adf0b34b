#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>

#include "record/table.hpp"

// The record's tables. docs/record.md describes them to users, whose scripts depend on every name.
namespace crosstalk {

inline constexpr std::int64_t format_version = 1;

/// A fact about the run: its command, versions, seed or environment.
struct AboutRow {
  std::string key;
  std::string value;

  static constexpr std::string_view table = "about";
  static auto columns() {
    return std::tuple(column("key", &AboutRow::key), column("value", &AboutRow::value));
  }
};

struct InputRow {
  std::string name;
  std::string contents;

  static constexpr std::string_view table = "inputs";
  static auto columns() {
    return std::tuple(column("name", &InputRow::name), column("contents", &InputRow::contents));
  }
};

struct RankRow {
  std::string host;
  std::string nic;
  std::string address;
  bool has_core = false;

  static constexpr std::string_view table = "ranks";
  static auto columns() {
    return std::tuple(column("host", &RankRow::host), column("nic", &RankRow::nic),
                      column("address", &RankRow::address),
                      column("has_core", &RankRow::has_core, "flag"));
  }
};

struct ArmRow {
  std::string name;
  std::int64_t duration_ns = 0;
  std::int64_t warmup_ns = 0;
  std::int64_t timeout_ns = 0;
  std::int64_t counter_interval_ns = 0;
  std::int64_t min_iterations = 0;
  std::int64_t max_samples = 0;
  std::string wait;

  static constexpr std::string_view table = "arms";
  static auto columns() {
    return std::tuple(
        column("name", &ArmRow::name), column("duration_ns", &ArmRow::duration_ns, "ns"),
        column("warmup_ns", &ArmRow::warmup_ns, "ns"),
        column("timeout_ns", &ArmRow::timeout_ns, "ns"),
        column("counter_interval_ns", &ArmRow::counter_interval_ns, "ns"),
        column("min_iterations", &ArmRow::min_iterations, "iterations"),
        column("max_samples", &ArmRow::max_samples, "iterations"), column("wait", &ArmRow::wait));
  }
};

/// One job in one arm.
struct JobRow {
  std::int32_t arm = 0;
  std::string name;
  std::string pattern;
  std::int64_t size = 0;
  std::string ranks;
  std::int64_t compute_ns = 0;
  std::int64_t jitter_ns = 0;
  bool background = false;
  bool reduce = false;
  std::string transport;
  std::string paths;
  std::string memory;
  std::int32_t flows = 1;
  std::optional<std::int32_t> traffic_class;
  std::optional<std::int32_t> service_level;
  std::optional<double> bus_factor;
  std::string work;  ///< equal for two jobs that do the same work, wherever and however they run

  static constexpr std::string_view table = "jobs";
  static auto columns() {
    return std::tuple(
        column("arm", &JobRow::arm, "row of /arms"), column("name", &JobRow::name),
        column("pattern", &JobRow::pattern), column("size", &JobRow::size, "bytes"),
        column("ranks", &JobRow::ranks), column("compute_ns", &JobRow::compute_ns, "ns"),
        column("jitter_ns", &JobRow::jitter_ns, "ns"),
        column("background", &JobRow::background, "flag"),
        column("reduce", &JobRow::reduce, "flag"), column("transport", &JobRow::transport),
        column("paths", &JobRow::paths), column("memory", &JobRow::memory),
        column("flows", &JobRow::flows, "flows"), column("traffic_class", &JobRow::traffic_class),
        column("service_level", &JobRow::service_level), column("bus_factor", &JobRow::bus_factor),
        column("work", &JobRow::work));
  }
};

/// One counter of one NIC, or of a whole host where `nic` is empty.
struct CounterRow {
  std::string host;
  std::string nic;
  std::string meaning;
  std::string source;
  std::string units;
  std::optional<std::string> absent_because;

  static constexpr std::string_view table = "counters";
  static auto columns() {
    return std::tuple(column("host", &CounterRow::host), column("nic", &CounterRow::nic),
                      column("meaning", &CounterRow::meaning),
                      column("source", &CounterRow::source), column("units", &CounterRow::units),
                      column("absent_because", &CounterRow::absent_because));
  }
};

/// A finding that was made before the first phase.
struct NoteRow {
  std::string code;
  std::string severity;
  std::string subjects;  ///< one to a line
  std::string summary;
  std::string advice;

  static constexpr std::string_view table = "notes";
  static auto columns() {
    return std::tuple(column("code", &NoteRow::code), column("severity", &NoteRow::severity),
                      column("subjects", &NoteRow::subjects), column("summary", &NoteRow::summary),
                      column("advice", &NoteRow::advice));
  }
};

struct PhaseRow {
  std::int32_t arm = 0;
  std::int32_t trial = 0;
  std::string kind;                 ///< "alone" or "together"
  std::optional<std::int32_t> job;  ///< the one that ran alone
  std::int64_t open_ns = 0;
  std::int64_t close_ns = 0;
  std::int64_t clock_error_ns = 0;
  std::optional<double> cpu_busy;  ///< on rank 0's machine

  static constexpr std::string_view table = "phases";
  static auto columns() {
    return std::tuple(
        column("arm", &PhaseRow::arm, "row of /arms"), column("trial", &PhaseRow::trial),
        column("kind", &PhaseRow::kind), column("job", &PhaseRow::job, "row of /jobs"),
        column("open_ns", &PhaseRow::open_ns, "ns"), column("close_ns", &PhaseRow::close_ns, "ns"),
        column("clock_error_ns", &PhaseRow::clock_error_ns, "ns"),
        column("cpu_busy", &PhaseRow::cpu_busy, "share"));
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

  static constexpr std::string_view table = "windows";
  static auto columns() {
    return std::tuple(column("phase", &WindowRow::phase, "row of /phases"),
                      column("job", &WindowRow::job, "row of /jobs"),
                      column("start_offset_ns", &WindowRow::start_offset_ns, "ns"),
                      column("iterations", &WindowRow::iterations, "iterations"),
                      column("unrecorded", &WindowRow::unrecorded, "iterations"),
                      column("starved", &WindowRow::starved, "flag"));
  }
};

/// One iteration of one rank. It starts at the instant that the rank's previous one ends.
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
    return std::tuple(column("phase", &IterationRow::phase, "row of /phases"),
                      column("job", &IterationRow::job, "row of /jobs"),
                      column("rank", &IterationRow::rank, "row of /ranks"),
                      column("iteration", &IterationRow::iteration),
                      column("start_ns", &IterationRow::start_ns, "ns"),
                      column("end_ns", &IterationRow::end_ns, "ns"),
                      column("compute_ns", &IterationRow::compute_ns, "ns"),
                      column("counted", &IterationRow::counted, "flag"));
  }
};

/// One connection from one rank to another, in one phase.
struct FlowRow {
  std::int32_t phase = 0;
  std::int32_t job = 0;
  std::int32_t source = 0;
  std::int32_t destination = 0;
  std::int64_t bytes = 0;  ///< payload in one iteration
  std::optional<std::int32_t> source_port;
  std::optional<std::int32_t> destination_port;

  static constexpr std::string_view table = "flows";
  static auto columns() {
    return std::tuple(column("phase", &FlowRow::phase, "row of /phases"),
                      column("job", &FlowRow::job, "row of /jobs"),
                      column("source", &FlowRow::source, "row of /ranks"),
                      column("destination", &FlowRow::destination, "row of /ranks"),
                      column("bytes", &FlowRow::bytes, "bytes"),
                      column("source_port", &FlowRow::source_port),
                      column("destination_port", &FlowRow::destination_port));
  }
};

struct CounterSampleRow {
  std::int32_t phase = 0;
  std::int32_t counter = 0;
  std::int64_t time_ns = 0;
  std::optional<std::int64_t> value;  ///< as read, not a difference

  static constexpr std::string_view table = "counter_samples";
  static auto columns() {
    return std::tuple(column("phase", &CounterSampleRow::phase, "row of /phases"),
                      column("counter", &CounterSampleRow::counter, "row of /counters"),
                      column("time_ns", &CounterSampleRow::time_ns, "ns"),
                      column("value", &CounterSampleRow::value, "as /counters/units"));
  }
};

/// The tables that grow phase by phase.
using PhaseTables = std::tuple<PhaseRow, WindowRow, IterationRow, FlowRow, CounterSampleRow>;

}  // namespace crosstalk
