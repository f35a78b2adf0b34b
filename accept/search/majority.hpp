#pragma once

#include "accept/search/test_pool.hpp"

namespace crosstalk {

/// What the streams' healthy majority says of the fabric as a whole.
struct Majority {
  enum class Outcome {
    passes,
    fails,
    passes_alone,  ///< it was slow only while its streams shared the hosts' cores
    lacked_cpu
  };

  Outcome outcome = Outcome::passes;
  std::optional<Finding> finding;
};

/// The majority is the yardstick for single links, so it is itself held to line rate or to the
/// baseline. If it is slow, a few streams run alone before anything is blamed. `rows` are those of
/// the localiser's cover.
Majority judge_majority(const AcceptContext& context, const TestPool& pool, Localiser& localiser,
                        const std::vector<PairRow>& rows);

}  // namespace crosstalk
