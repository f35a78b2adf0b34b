#pragma once

#include "patterns/step_graph.hpp"

namespace crosstalk {

/// The size of each message of a stream's calls. Shares are rounded up to whole bytes.
class CallSizes {
 public:
  /// `seed` picks the popular experts.
  CallSizes(const CommStream& stream, Seed seed);

  /// Members whose places are equal modulo this get equal shares. It is a prime, so that the
  /// popular ones are on no one rail, and small, so that a demand stays short.
  [[nodiscard]] int classes() const { return static_cast<int>(weights_.size()); }
  /// In a call of `size`, where `place` is the member that a dispatch sends it to.
  [[nodiscard]] Bytes of(Bytes size, int place) const {
    return (size * weights_[place % classes()] + total_ - 1) / total_;
  }
  [[nodiscard]] Bytes largest(Bytes size) const {
    return of(size, static_cast<int>(std::ranges::max_element(weights_) - weights_.begin()));
  }

 private:
  std::vector<Bytes> weights_{1};
  Bytes total_ = 1;
};

}  // namespace crosstalk
