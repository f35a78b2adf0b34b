#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "record/table.hpp"

// What was asked for, and what the planner made of it.
namespace crosstalk {

/// A fact about the run: its command, versions, seed or environment.
struct AboutRow {
  std::string key;
  std::string value;

  static constexpr std::string_view table = "about";
  static auto columns() {
    return column_list(column("key", &AboutRow::key), column("value", &AboutRow::value));
  }
};

struct InputRow {
  std::string name;
  std::string contents;

  static constexpr std::string_view table = "inputs";
  static auto columns() {
    return column_list(column("name", &InputRow::name), column("contents", &InputRow::contents));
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
    return column_list(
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
  std::optional<std::string> placement;  ///< absent where the scenario names the ranks
  std::optional<std::string> routing;
  std::optional<double> expected_alone_s;  ///< a whole iteration, compute included
  std::optional<double> expected_together_s;
  std::optional<std::string> expected_absent_because;
  std::optional<bool> paths_known;          ///< false where loads and times take a hash as even
  std::optional<std::int32_t> nics_loaded;  ///< those that send payload
  std::optional<std::int64_t> bytes_leaving_host;
  std::optional<std::int64_t> bytes_leaving_leaf;
  std::optional<std::int64_t> bytes_leaving_pod;
  std::optional<std::string> link_loads;   ///< CSV: link, name, up_bytes, down_bytes
  std::optional<double> in_host_rate_bps;  ///< from each rank
  std::optional<bool> host_copy_limited;
  std::optional<bool> forwarding_skipped;
  std::optional<std::int64_t> gpus;
  std::optional<std::int32_t> qps;
  std::optional<std::string> in_host;   ///< "copy" or "skip"
  std::optional<std::string> protocol;  ///< "rdma", "tcp", "library" or "memory"
  // Where it computes between its messages: a rank's mean compute, and with a pipeline's bubbles.
  std::optional<std::int64_t> step_compute_ns;
  std::optional<std::int64_t> step_ideal_ns;
  std::optional<double> line_rate_s;  ///< that its critical path's payload takes at the link rate
  std::optional<double> roofline_s;   ///< the same, with any compute inside its transfer

  [[nodiscard]] bool skips_in_host() const { return in_host == "skip"; }

  static constexpr std::string_view table = "jobs";
  static auto columns() {
    return column_list(
        column("arm", &JobRow::arm, "row of /arms"), column("name", &JobRow::name),
        column("pattern", &JobRow::pattern), column("size", &JobRow::size, "bytes"),
        column("ranks", &JobRow::ranks), column("compute_ns", &JobRow::compute_ns, "ns"),
        column("jitter_ns", &JobRow::jitter_ns, "ns"),
        column("background", &JobRow::background, "flag"),
        column("reduce", &JobRow::reduce, "flag"), column("transport", &JobRow::transport),
        column("paths", &JobRow::paths), column("memory", &JobRow::memory),
        column("flows", &JobRow::flows, "flows"), column("traffic_class", &JobRow::traffic_class),
        column("service_level", &JobRow::service_level), column("bus_factor", &JobRow::bus_factor),
        column("work", &JobRow::work), column("placement", &JobRow::placement),
        column("routing", &JobRow::routing),
        column("expected_alone_s", &JobRow::expected_alone_s, "s"),
        column("expected_together_s", &JobRow::expected_together_s, "s"),
        column("expected_absent_because", &JobRow::expected_absent_because),
        column("paths_known", &JobRow::paths_known, "flag"),
        column("nics_loaded", &JobRow::nics_loaded, "NICs"),
        column("bytes_leaving_host", &JobRow::bytes_leaving_host, "bytes"),
        column("bytes_leaving_leaf", &JobRow::bytes_leaving_leaf, "bytes"),
        column("bytes_leaving_pod", &JobRow::bytes_leaving_pod, "bytes"),
        column("link_loads", &JobRow::link_loads),
        column("in_host_rate_bps", &JobRow::in_host_rate_bps, "b/s"),
        column("host_copy_limited", &JobRow::host_copy_limited, "flag"),
        column("gpus", &JobRow::gpus, "GPUs"), column("qps", &JobRow::qps, "queue pairs"),
        column("in_host", &JobRow::in_host),
        column("forwarding_skipped", &JobRow::forwarding_skipped, "flag"),
        column("protocol", &JobRow::protocol),
        column("step_compute_ns", &JobRow::step_compute_ns, "ns"),
        column("step_ideal_ns", &JobRow::step_ideal_ns, "ns"),
        column("line_rate_s", &JobRow::line_rate_s, "s"),
        column("roofline_s", &JobRow::roofline_s, "s"));
  }
};

/// One dimension of a training job's grid. A job's rows go from the innermost outwards.
struct DimensionRow {
  std::int32_t job = 0;
  std::string name;  ///< "tp", "cp", "ep", "pp" or "dp"
  std::int32_t degree = 1;
  std::int64_t size = 0;
  std::int32_t repeats = 1;

  static constexpr std::string_view table = "dimensions";
  static constexpr bool may_be_absent = true;
  static auto columns() {
    return column_list(
        column("job", &DimensionRow::job, "row of /jobs"), column("name", &DimensionRow::name),
        column("degree", &DimensionRow::degree, "ranks"),
        column("size", &DimensionRow::size, "bytes"), column("repeats", &DimensionRow::repeats));
  }
};

/// A finding that the run made itself, and that its figures alone would not give.
struct NoteRow {
  std::string code;
  std::string severity;
  std::string subjects;  ///< one to a line
  std::string summary;
  std::string advice;
  std::optional<std::string> evidence;  ///< "name=number", one to a line
  // A line for each subject:
  std::optional<std::string> subject_kinds;
  std::optional<std::string> subject_hosts;  ///< empty for a part of no host

  static constexpr std::string_view table = "notes";
  static auto columns() {
    return column_list(column("code", &NoteRow::code), column("severity", &NoteRow::severity),
                       column("subjects", &NoteRow::subjects), column("summary", &NoteRow::summary),
                       column("advice", &NoteRow::advice), column("evidence", &NoteRow::evidence),
                       column("subject_kinds", &NoteRow::subject_kinds),
                       column("subject_hosts", &NoteRow::subject_hosts));
  }
};

}  // namespace crosstalk
