#pragma once

#include <map>
#include <string>

#include "bench/paths/pair_load.hpp"

namespace crosstalk {

/// One job of those of `job.ranks` that can carry it, with this rank's buffer and device for it.
class ProbeJob {
 public:
  /// Collective. Ranks may give different jobs, which then share no rank.
  ProbeJob(const RankContext& context, Job job, Bytes buffer_size = probe_buffer_size);

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const JobMembership& membership() const { return membership_; }
  [[nodiscard]] bool is_member() const { return transport_ != nullptr; }
  /// Why each of the others could not.
  [[nodiscard]] const std::map<int, std::string>& refusals() const { return refusals_; }

 private:
  Job job_;
  std::unique_ptr<Arena> arena_;
  std::unique_ptr<Transport> transport_;
  JobMembership membership_;
  std::map<int, std::string> refusals_;
};

}  // namespace crosstalk
