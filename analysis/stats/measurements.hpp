#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/stats/step_timeline.hpp"
#include "core/finding.hpp"
#include "record/reader.hpp"
#include "topology/link_table.hpp"

namespace crosstalk {

struct Point {
  double x = 0;
  double y = 0;
};

/// One kind of counter over a job's NICs and hosts, or over the switches, in one phase.
struct CounterTotal {
  std::optional<double> count = 0;  ///< from the phase's start to its end
  std::string absent_because;
  std::string units;
  bool shared = false;   ///< another running job uses one of those NICs, hosts or switches
  bool is_peak = false;  ///< of a level, such as a queue's depth: the highest, and not a sum
  /// Per second, or the highest level, in equal parts of the counted iterations' span.
  std::vector<double> rates;
  double most = 0;  ///< the largest part of `count` from one place in one phase
  std::string most_at;

  /// Takes in another place's or another phase's count. If either is absent, so is the whole.
  void add(const CounterTotal& part);
};

/// Where one iteration of a job sends its payload.
struct JobTraffic {
  double nic_bytes = 0;
  double in_host_bytes = 0;
  int nics = 0;         ///< those of its ranks
  int nics_loaded = 0;  ///< those that send some of it
};

/// What a NIC counted in a phase, against the payload that its ranks sent.
struct CountedPayload {
  Subject nic;
  double counted_bytes = 0;
  double sent_bytes = 0;
};

/// The highest reading at a NIC, a host or a switch's port.
struct PlacePeak {
  Subject place;
  double value = 0;
};

/// What the NICs' counters say is wrong, by the place or counter that it concerns.
struct CounterDoubts {
  std::map<std::string, CountedPayload> bypassed;
  std::map<std::string, CountedPayload> not_rdma;
  std::map<std::string, CountedPayload> unconfirmed;  ///< its RDMA traffic is not counted anywhere
  std::map<std::string, std::string> lost;            ///< and why
};

/// One job in one phase. Only counted iterations are here, and they are the job's: each lasts from
/// its ranks' latest start to their latest end.
struct JobTrial {
  WindowRow window;
  std::vector<std::int64_t> sorted_ns;
  std::int64_t begin_ns = 0;  ///< the first one's start
  std::int64_t end_ns = 0;    ///< the last one's end
  double mean_s = 0;
  double mean_transfer_s = 0;
  std::vector<Point> timeline;          ///< seconds since `begin_ns`, and the iteration's seconds
  std::vector<double> rank_transfer_s;  ///< each rank's own mean, in the job's order
  std::vector<double> rank_compute_s;
  std::vector<double> rank_sending;  ///< the share of its time with a send under way; or empty
  std::map<LinkDirection, double> link_bytes;  ///< in an iteration, on `Measurements::links`
  std::map<LinkDirection, int> link_flows;
  /// Whether a flow on it had a path that no other job was on.
  std::map<LinkDirection, bool> had_free_path;
  std::set<std::string> paths_learnt;  ///< as in /paths/learnt
  bool knows_all_paths = false;
  std::map<std::string, CounterTotal> counters;
  double counter_s = 0;  ///< the time that the counters cover
  StepTimeline step;     ///< in the first trial of a job that computes between its messages

  [[nodiscard]] bool has_mean() const { return !sorted_ns.empty() || window.average_ns; }
};

/// A record, boiled down to what reports need.
struct Measurements {
  RecordHeader header;
  bool complete = false;
  std::string parts_folder;
  std::vector<std::vector<int>> job_ranks;
  std::vector<PhaseRow> phases;
  std::vector<std::map<int, JobTrial>> trials;  ///< for each phase, by row of the job
  std::map<int, JobTraffic> traffic;  ///< by row of the job; the libraries' collectives have none
  CounterDoubts doubts;
  LinkTable links{nullptr};
  std::vector<EventRow> events;
  std::map<std::string, PlacePeak> longest_pauses_s;  ///< by place, where one lasted long
  std::map<std::string, PlacePeak> fullest_buffers;   ///< by place, as a share

  /// From another tool's output, which gives averages, or the whole job's time in each iteration.
  [[nodiscard]] bool is_imported() const { return !header.fact("imported").empty(); }
  /// "measured", "emulated" or "imported".
  [[nodiscard]] std::string_view origin() const {
    return is_imported() ? "imported" : header.emulated ? "emulated" : "measured";
  }
};

/// In an imported record, in place of what neither the log nor the user said.
inline constexpr const char* not_known = "unknown";

/// Some logs do not say how many ranks ran, and their records hold one that stands for all.
inline bool knows_ranks(const RecordHeader& header) { return header.fact("ranks") != not_known; }
/// Nor need a table of times have a size, and its job's is then 0.
inline bool knows_size(const RecordHeader& header) { return header.fact("size") != not_known; }

/// Whether ranks share cores, and the CPUs were nearly full at that share of their time.
inline bool is_short_of_cores(const RecordHeader& header, double cpu_busy) {
  constexpr double nearly_full = 0.85;
  return cpu_busy >= nearly_full && !std::ranges::all_of(header.ranks, &RankRow::has_core);
}

Measurements read_measurements(const RecordReader& record);

/// At most two points from each of `buckets` runs of neighbours: the lowest and the highest, so
/// that no outlier is lost.
template <class PointAt>
std::vector<Point> thin(std::size_t count, std::size_t buckets, PointAt point_at) {
  std::vector<Point> kept;
  const std::size_t width = count <= 2 * buckets ? 1 : (count + buckets - 1) / buckets;
  for (std::size_t first = 0; first < count; first += width) {
    Point lowest = point_at(first);
    Point highest = lowest;
    for (std::size_t i = first + 1; i < std::min(first + width, count); ++i) {
      const Point point = point_at(i);
      if (point.y < lowest.y) lowest = point;
      if (point.y > highest.y) highest = point;
    }
    kept.push_back(lowest);
    if (highest.y > lowest.y) kept.push_back(highest);
  }
  return kept;
}

}  // namespace crosstalk
