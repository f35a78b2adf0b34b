#pragma once

#include "bench/paths/pair_load.hpp"

namespace crosstalk {

/// One job of all the ranks that can carry `job`, with this rank's buffer and device for it.
class ProbeSeat {
 public:
  /// Collective.
  ProbeSeat(const Site& site, Job job, bool takes_part, Bytes buffer_size = load_buffer_size);

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const Seat& seat() const { return seat_; }
  [[nodiscard]] bool is_seated() const { return transport_ != nullptr; }
  /// Why this rank could not take part, though it was to.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }
  [[nodiscard]] LoadSeat for_loads(Duration timeout) const;

 private:
  const Site& site_;
  Job job_;
  std::unique_ptr<Arena> arena_;
  std::unique_ptr<Transport> transport_;
  Seat seat_;
  std::string refusal_;
};

}  // namespace crosstalk
