#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "analysis/simulation/case_key.hpp"
#include "analysis/simulation/features.hpp"
#include "analysis/simulation/job_output.hpp"
#include "analysis/simulation/operations.hpp"

namespace crosstalk {

struct CaseExport;

struct Simulator {
  std::string_view name;
  std::set<Feature> holds;
  int bytes_per_message = 0;   ///< of its input, roughly; 0 where that lists no messages
  std::string_view drop_line;  ///< a part of what it prints when a lossless switch drops a packet
  /// Writes a case's files, and gives the shell command that runs them in their folder.
  std::string (*write)(CaseExport&) = nullptr;
  /// For each of the key's jobs. Refuses output that lacks a rank or a flow.
  std::vector<JobOutput> (*read)(const std::filesystem::path& folder, const CaseKey&) = nullptr;
};

/// One case being written. Its ranks' messages are made one rank at a time, and never all held.
struct CaseExport {
  const Simulator& simulator;
  const SimCase& sim;
  const Fabric& fabric;
  const Model& model;
  CaseKey& key;
  std::filesystem::path folder;
  std::set<std::string>& limits;  ///< what the format could not express, in sentences
  std::set<Feature> needs;
  std::set<Feature> dropped;  ///< a writer adds what it holds only in other cases
  double messages = 0;

  void append(const std::string& file, std::string_view contents) const;
  /// One iteration's. Call it once for each rank.
  std::vector<Operation> operations(int rank);
  /// Drops it unless the simulator holds it.
  void need(Feature feature);
  /// The rate of the ranks' links, for a format that has only one.
  [[nodiscard]] Rate one_host_rate() const;
  /// From the trial's, for a simulator's own random numbers.
  [[nodiscard]] std::uint64_t random_seed() const { return 1 + sim.seed.below(INT32_MAX); }
};

const Simulator& find_simulator(std::string_view name);

/// Refuses a phase of more messages than a simulator can be expected to finish.
void require_few_messages(double messages, const Job& job);

void append_to_file(const std::filesystem::path& path, std::string_view contents);

extern const Simulator simgrid;
extern const Simulator htsim;
extern const Simulator htsim_uec;
extern const Simulator ns3;
extern const Simulator astra_sim;
extern const Simulator astra_sim_ns3;
extern const Simulator goal;

}  // namespace crosstalk
