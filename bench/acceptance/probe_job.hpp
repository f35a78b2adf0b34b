#pragma once

#include "bench/paths/pair_load.hpp"

namespace crosstalk {

/// One job of all the ranks that can carry `job`, with this rank's buffer and device for it.
class ProbeJob {
 public:
  /// Collective.
  ProbeJob(const RankContext& context, Job job, bool takes_part,
           Bytes buffer_size = load_buffer_size);

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const JobMembership& membership() const { return membership_; }
  [[nodiscard]] bool is_member() const { return transport_ != nullptr; }
  /// Why this rank could not take part, though it was to.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }
  [[nodiscard]] ProbeEndpoint for_loads(Duration timeout) const;

 private:
  const RankContext& context_;
  Job job_;
  std::unique_ptr<Arena> arena_;
  std::unique_ptr<Transport> transport_;
  JobMembership membership_;
  std::string refusal_;
};

}  // namespace crosstalk
