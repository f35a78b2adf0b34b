#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "analysis/fabric/port_health.hpp"
#include "core/finding.hpp"
#include "plan/planner.hpp"
#include "probing/prober.hpp"
#include "record/counter_rows.hpp"

namespace crosstalk {

struct PortStatus {
  bool is_up = false;
  std::string fault;  ///< such as "down (polling)"; empty where it is up, or there is no port
  bool is_lossless = false;  ///< it is InfiniBand, or the payload's priority has PFC

  void serialize(auto& archive) { archive(is_up, fault, is_lossless); }
};

struct HostChecks {
  std::vector<Finding> findings;  ///< `doctor`'s, and those on the launch itself
  std::vector<PortStatus> ports;  ///< by rank
};

/// Judged apart, so that time lost to other work is never taken for slow memory.
struct HostSpeeds {
  std::vector<double> bytes_per_s;  ///< by host: while it ran
  std::vector<double> running;      ///< by host: the share of the time
};

/// One rank's GPU, once it has been given a kernel to run.
struct GpuStatus {
  int visible = 0;    ///< how many the rank can see
  std::string fault;  ///< with the fix; empty where it works, or the host has none
  bool is_fault_of_build = false;

  void serialize(auto& archive) { archive(visible, fault, is_fault_of_build); }
};

/// Each group of ranks runs its own all-reduce, and all at once.
struct NcclTrial {
  std::vector<std::vector<int>> groups;
  std::vector<Bytes> sizes;  ///< the largest first
  Duration limit{0};         ///< for each step that may hang

  void serialize(auto& archive) { archive(groups, sizes, limit); }
};

struct NcclFailure {
  std::string cause;
  bool is_timeout = false;

  void serialize(auto& archive) { archive(cause, is_timeout); }
};

struct NcclOutcome {
  std::map<int, std::string> refusals;       ///< by rank, where it could not be tried
  std::map<int, NcclFailure> failures;       ///< by rank: errors, hangs and wrong sums
  std::vector<std::vector<Duration>> times;  ///< by group and size, where there are neither
};

/// From before the first stage, or from when they were last read.
struct ErrorCounters {
  std::vector<CounterRow> counters;
  std::map<int, std::vector<CounterSampleRow>> samples;  ///< by counter
  // Where there is a command for the switches:
  std::optional<PortCounts> switches_before;
  Reading<PortCounts> switches_after;
  std::vector<int> flaps;  ///< by rank; not every NIC has a counter for them
};

/// All that `accept` does to a cluster. It measures, and judges nothing.
class ClusterProber {
 public:
  virtual ~ClusterProber() = default;

  [[nodiscard]] virtual Duration elapsed() const = 0;

  virtual HostChecks check_hosts() = 0;
  /// Times copies through memory on `hosts`. Those `in_new_memory` allocate it again first.
  virtual HostSpeeds time_hosts(const std::set<int>& hosts, const std::set<int>& in_new_memory,
                                Duration length) = 0;

  /// From now on, `fabric` sends between these ranks and from this memory. Gives those that cannot,
  /// each with the cause.
  virtual std::map<int, std::string> open_nics(const std::vector<int>& ranks, Memory memory) = 0;
  virtual Prober& fabric() = 0;

  /// By rank.
  virtual std::vector<GpuStatus> try_gpus() = 0;
  virtual NcclOutcome try_nccl_allreduce(const NcclTrial& trial) = 0;
  /// Runs a scenario into the record. Gives what the user should know about how it ran.
  virtual std::vector<Finding> run_collectives(const ScenarioRequest& request) = 0;

  virtual ErrorCounters read_error_counters() = 0;
};

}  // namespace crosstalk
