#pragma once

#include "model/link_sharing.hpp"

// The fluid model, for jobs whose calls and compute overlap as their dependencies allow.
namespace crosstalk {

/// It waits for `delay_s`, and then does `work_s` of a turn, as timed with the fabric to itself.
struct Task {
  double delay_s = 0;
  double work_s = 0;
  int stream = 0;  ///< whose tasks follow one another
  int turn = 0;
  std::vector<int> after;  ///< earlier tasks
};

/// A job that pauses, does all its tasks, and begins again.
struct TaskGraph {
  std::vector<Contender> streams;
  std::vector<Task> tasks;
  double pause_s = 0;
};

/// Its turns as tasks, one after another.
TaskGraph as_task_graph(Contender job);

/// An iteration's length, with its pause.
double time_alone(const TaskGraph& job);
/// The mean of that for each job, from random starts. `alone_s` has their times alone.
std::vector<double> times_together(std::vector<TaskGraph> jobs, const std::vector<double>& alone_s,
                                   const Sampling& sampling);

}  // namespace crosstalk
