#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "analysis/simulation/model.hpp"
#include "analysis/simulation/sim_case.hpp"

namespace crosstalk {

/// What reading a case's output takes. The export's manifest keeps it.
struct CaseKey {
  struct Job {
    std::string name;
    std::string work;
    int first_rank = 0;
    int ranks = 0;
    int iterations = 0;
    std::string unscored_because;
  };
  /// For a simulator that reports flows, in the order in which those of a pair end.
  struct Flow {
    int source = 0;  ///< the simulator's nodes
    int destination = 0;
    int job = 0;
    int iteration = 0;
    Bytes size = 0;
  };

  std::string folder;
  std::string arm;
  int trial = 0;
  bool together = false;
  std::vector<Job> jobs;
  std::vector<Flow> flows;
  bool flows_are_messages = false;
  double seconds_per_unit = 1;  ///< of the simulator's times
};

/// One case being written.
struct CaseExport {
  const SimCase& sim;
  const Fabric& fabric;
  const Model& model;
  CaseKey& key;
  std::function<void(const std::string& name, std::string_view contents)> write;
  std::set<std::string>& limits;  ///< what the format could not express, in sentences

  /// The rate of the ranks' links, for a format that has only one.
  [[nodiscard]] Rate one_host_rate(std::string_view simulator) const;
  /// Marks the jobs as not to be scored if any computes, since the others then meet other traffic
  /// too.
  void drop_compute() const;
};

/// What a simulator said of one job in one case. Times are in seconds.
struct JobOutput {
  std::vector<double> iteration_ends;  ///< or else only
  double total = 0;
  std::vector<double> flow_times;
  std::optional<double> pauses;  ///< that its NICs received, in all
};

struct Simulator {
  std::string_view name;
  /// Writes a case's files, and gives the shell command that runs them in their folder.
  std::string (*write)(const CaseExport&);
  /// For each of the key's jobs. Refuses output that lacks a rank or a flow.
  std::vector<JobOutput> (*read)(const std::filesystem::path& folder, const CaseKey&);
};

const Simulator& find_simulator(std::string_view name);

/// The text of a file that `run.sh` should have made.
std::string read_output(const std::filesystem::path& file);

/// Each job's latest rank, for a simulator that gives only when each rank ended.
std::vector<JobOutput> totals_of(const std::map<std::int64_t, double>& rank_ends,
                                 const CaseKey& key, const std::filesystem::path& file);

extern const Simulator simgrid;
extern const Simulator htsim;
extern const Simulator ns3;
extern const Simulator astra_sim;
extern const Simulator goal;

}  // namespace crosstalk
