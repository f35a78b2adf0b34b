#pragma once

#include "patterns/pattern.hpp"

namespace crosstalk {

enum class PipelineSchedule { gpipe, one_forward_one_backward };

struct TrainingStep {
  std::vector<Dimension> dimensions;  ///< innermost first, with the whole step's messages
  PipelineSchedule schedule = PipelineSchedule::one_forward_one_backward;
  int microbatches = 1;
  Duration microbatch{0};  ///< its compute on one stage, a third of it forwards
  int zero = 0;            ///< ZeRO's stage; 3 is FSDP
  int buckets = 8;         ///< the parts of a stage's parameters that are reduced or gathered
  double skew = 0;
  int ranks_per_host = 1;
};

StepGraph training_graph(const TrainingStep& step);

}  // namespace crosstalk
