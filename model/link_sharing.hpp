#pragma once

#include <optional>
#include <vector>

#include "core/random.hpp"
#include "topology/link_direction.hpp"

// A fluid model of jobs that share links. Each full link is divided max-min among the flows on it,
// and a job's flows advance in step, so that its slowest sets the pace of all.
namespace crosstalk {

/// What a turn asks of one direction of a link.
struct LinkUse {
  LinkDirection direction;
  double seconds = 0;       ///< that the link needs for all its flows
  double flow_seconds = 0;  ///< that it would need for the largest
};

/// A stretch of a transfer in which the same flows run.
struct Turn {
  std::vector<LinkUse> uses;
  double shortest_s = 0;  ///< its length with the fabric to itself
};

/// A job that goes through its turns and a pause, again and again.
struct Contender {
  std::vector<Turn> turns;
  double pause_s = 0;
  int level = 0;  ///< a higher one takes what it can use of a link before a lower gets any

  [[nodiscard]] double alone_s() const;
};

/// How long jobs are followed.
struct Sampling {
  int starts = 64;
  double periods = 8;                 ///< of the longest job, from each start
  std::optional<Seed> seed = Seed();  ///< of the starts; without one, all begin their turns at once
};

/// The mean time of each job's turns when all run together. Up to 16 jobs that share links are
/// followed through time from random starts; more are taken never to pause, which is their worst
/// case.
std::vector<double> times_together(const std::vector<Contender>& jobs,
                                   const Sampling& sampling = {});

}  // namespace crosstalk
