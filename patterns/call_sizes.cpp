#include "patterns/call_sizes.hpp"

#include <cmath>

namespace crosstalk {

CallSizes::CallSizes(const CommStream& stream, Seed seed) {
  constexpr int most_classes = 17;
  if (stream.kind == CommStream::Kind::chain) return;
  if (stream.skew > 0) {
    weights_.clear();
    for (int rank = 1; rank <= std::min(stream.degree, most_classes); ++rank)
      weights_.push_back(std::max<Bytes>(std::llround(1024 / std::pow(rank, stream.skew)), 1));
    shuffle(weights_, seed.with("experts"));
  }
  total_ = 0;
  for (int place = 0; place < stream.degree; ++place) total_ += weights_[place % classes()];
}

}  // namespace crosstalk
