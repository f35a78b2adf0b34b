#pragma once

#include <string>
#include <vector>

#include "core/units.hpp"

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
    double offset_s = 0;     ///< before its first iteration
    double alone_s = 0;      ///< an iteration, as the model expects it
    std::vector<int> meets;  ///< the jobs that it shares a link with
  };
  /// For a simulator that reports flows, in the order in which those of a pair begin.
  struct Flow {
    int source = 0;  ///< the simulator's nodes
    int destination = 0;
    int job = 0;
    Bytes size = 0;
    int count = 1;  ///< where flows wait for each other, how many such an iteration has
  };

  std::string folder;
  std::string arm;
  int trial = 0;
  bool together = false;
  std::vector<Job> jobs;
  std::vector<Flow> flows;
  bool flows_are_messages = false;
  double seconds_per_unit = 1;  ///< of the simulator's times
  double simulated_share = 1;   ///< of the iterations' bytes, where all flows had to be shortened
};

}  // namespace crosstalk
