#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "record/reader.hpp"

namespace crosstalk {

struct Point {
  double x = 0;
  double y = 0;
};

/// One kind of counter over a job's NICs and hosts, in one phase.
struct CounterTotal {
  std::optional<std::int64_t> count = 0;  ///< from the phase's start to its end
  std::string absent_because;
  std::string units;
  bool shared = false;        ///< another running job uses one of those NICs or hosts
  std::vector<double> rates;  ///< per second, in equal parts of the counted iterations' span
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
  std::map<std::string, CounterTotal> counters;
  double counter_s = 0;  ///< the time that the counters cover
};

/// A record, boiled down to what reports need.
struct Measurements {
  RecordHeader header;
  bool complete = false;
  std::string parts_folder;
  std::vector<std::vector<int>> job_ranks;
  std::vector<PhaseRow> phases;
  std::vector<std::map<int, JobTrial>> trials;  ///< for each phase, by row of the job
  /// NICs that sent less than their ranks' payload for other hosts, and the share that they did.
  std::map<std::string, double> bypassed_nics;
};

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
