#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/gpu_use.hpp"
#include "model/link_loads.hpp"
#include "placement/footprint.hpp"
#include "plan/cluster.hpp"
#include "plan/plan.hpp"

// What a plan will do to a fabric. Every time here is predicted.
namespace crosstalk {

/// What a launch can find out, and a plan on paper has to assume.
struct Conditions {
  int ip_mtu = 9000;
  int rdma_mtu = 4096;
  bool has_rdma = true;         ///< so that MPI's messages are framed as RDMA's
  bool routes_ideally = false;  ///< every flow is split evenly over all its equal paths
  // As measured, for each of the plan's jobs by `Plan::job_row`; or empty.
  std::vector<std::optional<Rate>> in_host_rates;
  std::vector<double> launch_times_s;  ///< that a rank's copies inside its host take to launch

  /// The measured one, or else the fabric's.
  [[nodiscard]] std::optional<Rate> in_host_rate(int row, const Cluster& cluster) const;
  [[nodiscard]] double copy_launches_s(int row) const {
    return launch_times_s.empty() ? 0 : launch_times_s[row];
  }
};

/// How many of each unit a job has ranks in.
struct Spans {
  int hosts = 0;
  int nics = 0;
  int leaves = 0;
  int racks = 0;
  int pods = 0;
};

/// The 10th and 90th percentiles of a time, over the draws of the paths.
struct Spread {
  double low_s = 0;
  double high_s = 0;
};

/// How the paths of a job's flows were modelled, where there are several.
enum class PathModel { even, by_flow, by_link };

/// One iteration's mean length, and what it is made of.
struct ExpectedTimes {
  double alone_s = 0;
  std::optional<double> together_s;  ///< absent where another job's flows are unknown
  double wire_s = 0;                 ///< the busiest links' time, with framing
  double in_host_s = 0;              ///< 0 where the in-host rate is unknown
  double latency_s = 0;
  double payload_share = 1;  ///< of a link's rate
  std::optional<Spread> alone_spread;
  std::optional<Spread> together_spread;
  /// Alone, if bytes that change rails crossed the host first and the fabric afterwards.
  std::optional<double> serial_forwarding_s;
};

struct JobForecast {
  Spans spans;
  std::optional<Footprint> footprint;  ///< absent for a library's collective
  LinkLoads links;
  std::optional<Rate> in_host_rate;
  std::optional<ExpectedTimes> expected;
  PathModel path_model = PathModel::even;
  std::string absent_because;  ///< why there are no expected times
  /// Copies through host memory set its pace, where a real job would use a faster interconnect.
  bool host_copy_limited = false;
  double copy_launches_s = 0;  ///< in an iteration, from GPU memory
  bool copy_launch_limited = false;
  bool skips_forwarding = false;
  /// The share of an iteration alone in which its busiest NIC carries payload at the link rate.
  std::optional<double> nic_load;
  double critical_path_s = 0;  ///< at the link rate, which needs no fabric; 0 where that is unknown
  double roofline_s = 0;       ///< the same, with any compute inside its transfer
  double round_s = 0;          ///< the latency of one round of messages
};

/// One direction of a link, with all the jobs on it.
struct BusyLink {
  LinkDirection direction;
  double bytes = 0;               ///< in one iteration of each job
  std::optional<double> seconds;  ///< that they take at its rate
  std::vector<int> jobs;
};

/// The directions of links that exactly these jobs use.
struct SharedLinks {
  std::vector<int> jobs;
  std::vector<LinkDirection> directions;
  bool is_certain = true;  ///< false where it depends on a hash
};

struct ArmForecast {
  std::vector<JobForecast> jobs;
  std::vector<BusyLink> busiest;
  std::vector<SharedLinks> shared;
  /// The times are means over this many random ECMP hashings; 0 where flows are spread evenly.
  int path_draws = 0;
  std::optional<GpuUse> gpu_use;
};

struct Forecast {
  std::vector<ArmForecast> arms;
  double run_s = 0;  ///< warm-ups and windows, without set-up
  std::vector<Finding> findings;
};

/// Without a fabric there are only spans and footprints.
Forecast forecast(const Plan& plan, const Cluster& cluster, const Conditions& conditions);

/// The arm's `timeout`. Unless the user set it, it grows to hold transfers that are expected to be
/// long.
Duration timeout_for(const Arm& arm, const ArmForecast& forecast);

/// A job's iteration in a phase: as expected, or else the least that its critical path allows.
double period_of(const Phase& phase, const Job& job, const JobForecast& forecast);
/// What communication adds to a job's compute and bubbles, in an iteration of that length.
inline double exposed_s(const Job& job, double iteration_s) {
  return std::max(iteration_s - seconds(job.compute) - job.ideal_s(), 0.0);
}
/// A checked iteration, a warm-up of at least one, and a window whose last one runs to its end.
double length_of(const Phase& phase, const Arm& arm, const ArmForecast& forecast);

/// "leaf0-spine1 up", or the link's group where forwarding is adaptive.
std::string direction_name(const Fabric& fabric, LinkDirection direction);

}  // namespace crosstalk
