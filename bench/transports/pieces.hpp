#pragma once

#include <algorithm>
#include <vector>

#include "bench/transports/ended_steps.hpp"

namespace crosstalk {

/// Cuts messages evenly over a channel's flows, and tells when all pieces of one have ended.
///
/// A flow may have several connections, which share its large pieces and take turns at its small
/// ones. Connection c belongs to flow c mod `flows`.
class Pieces : public EndedSteps {
 public:
  static constexpr Bytes smallest_share = 32 * kibibyte;

  struct Whole {
    StepId step = 0;
    int pieces_left = 0;
  };

  Pieces(std::size_t channels, int flows, int connections_per_flow = 1)
      : EndedSteps(channels),
        flows_(flows),
        per_flow_(connections_per_flow),
        turns_(channels),
        wholes_(channels * Connections::depth) {}

  /// Calls `take(connection, range, whole)` for each piece. A signal is one empty piece, on flow 0.
  template <class Take>
  void cut(const Post& message, Take take) {
    const Range range = message.range;
    const int flows = static_cast<int>(std::clamp<Bytes>(range.size, 1, flows_));
    const std::size_t channel = message.channel;
    Turn& turn = turns_[channel];
    Whole& whole = wholes_[channel * Connections::depth + turn.posted++ % Connections::depth];
    if (flows_ * per_flow_ == 1) {
      whole = {message.step, 1};
      return take(0, range, whole);
    }
    const int shares =
        static_cast<int>(std::clamp<Bytes>(range.size / flows_ / smallest_share, 1, per_flow_));
    whole = {message.step, flows * shares};
    for (int share = 0; share < shares; ++share) {
      for (int flow = 0; flow < flows; ++flow)
        take(turn.connection * flows_ + flow, range.part(flow, flows_).part(share, shares), whole);
      turn.connection = (turn.connection + 1) % per_flow_;
    }
  }

  void end_piece(Whole& whole) {
    if (--whole.pieces_left == 0) end(whole.step);
  }

 private:
  /// Both ends of a channel keep the same.
  struct Turn {
    std::size_t posted = 0;
    int connection = 0;  ///< of each flow's, the next
  };

  int flows_;
  int per_flow_;
  std::vector<Turn> turns_;
  std::vector<Whole> wholes_;
};

}  // namespace crosstalk
