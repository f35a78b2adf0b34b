#pragma once

#include <algorithm>
#include <vector>

#include "bench/transports/ended_steps.hpp"

namespace crosstalk {

/// Cuts messages evenly over a channel's flows, and tells when all pieces of one have ended.
class Pieces : public EndedSteps {
 public:
  struct Whole {
    StepId step = 0;
    int pieces_left = 0;
  };

  Pieces(std::size_t channels, int flows)
      : EndedSteps(channels),
        flows_(flows),
        posted_(channels),
        wholes_(channels * Transport::depth) {}

  /// Calls `take(flow, range, whole)` for each piece. A signal is one empty piece, on flow 0.
  template <class Take>
  void cut(const Post& message, Take take) {
    const int pieces = static_cast<int>(std::clamp<Bytes>(message.range.size, 1, flows_));
    const std::size_t channel = message.channel;
    Whole& whole = wholes_[channel * Transport::depth + posted_[channel]++ % Transport::depth];
    whole = {message.step, pieces};
    for (int flow = 0; flow < pieces; ++flow) take(flow, message.range.part(flow, flows_), whole);
  }

  void end_piece(Whole& whole) {
    if (--whole.pieces_left == 0) end(whole.step);
  }

 private:
  int flows_;
  std::vector<std::size_t> posted_;  ///< messages so far, for each channel
  std::vector<Whole> wholes_;
};

}  // namespace crosstalk
