#pragma once

#include <algorithm>
#include <vector>

#include "bench/transports/transport.hpp"

namespace crosstalk {

/// Cuts messages evenly over a channel's flows, and tells when all pieces of one have ended.
class Pieces {
 public:
  struct Whole {
    StepId step = 0;
    int pieces_left = 0;
  };

  Pieces(std::size_t channels, int flows)
      : flows_(flows), posted_(channels), wholes_(channels * Transport::depth) {
    ended_.reserve(wholes_.size());
    taken_.reserve(wholes_.size());
  }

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
    if (--whole.pieces_left == 0) ended_.push_back(whole.step);
  }

  [[nodiscard]] bool any_ended() const { return !ended_.empty(); }

  /// The messages that have ended since the last call.
  std::span<const StepId> take_ended() {
    taken_.clear();
    std::swap(taken_, ended_);
    return taken_;
  }

 private:
  int flows_;
  std::vector<std::size_t> posted_;  ///< messages so far, for each channel
  std::vector<Whole> wholes_;
  Steps ended_;
  Steps taken_;
};

}  // namespace crosstalk
