#pragma once

#include <map>

#include "patterns/step_graph.hpp"

namespace crosstalk {

/// Adds ops to a graph, each after the one before on its stream or on its stage's GPU.
class GraphBuilder {
 public:
  using Ops = std::vector<int>;

  /// `shape` has the ranks and the stages.
  explicit GraphBuilder(StepGraph shape) : graph_(std::move(shape)) {}

  int compute(int stage, std::string label, Duration length, Ops after = {});
  /// Gives the ops that it became: none for a group of one. A ring or a chain over several ranks
  /// of several hosts is one inside each host and one on each rail, as NCCL's channels make it.
  Ops call(CommStream stream, const std::string& label, Bytes size, int repeats, const Ops& after);
  int send(const std::string& name, int stage, int to_stage, std::string label, Bytes size,
           Ops after);

  /// With the ops in the order in which they would begin if communication took no time.
  StepGraph finish() &&;

 private:
  int add_call(const CommStream& stream, GraphOp op);
  int add(GraphOp op);

  StepGraph graph_;
  std::map<CommStream, int> streams_;
  std::map<std::pair<int, int>, int> last_;  ///< by stage and stream
};

inline GraphBuilder::Ops both(GraphBuilder::Ops ops, const GraphBuilder::Ops& more) {
  ops.insert(ops.end(), more.begin(), more.end());
  return ops;
}

}  // namespace crosstalk
