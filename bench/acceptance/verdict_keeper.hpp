#pragma once

#include <mutex>
#include <optional>

#include "bench/acceptance/verdict_files.hpp"
#include "bench/run/watched_launch.hpp"
#include "record/header.hpp"

namespace crosstalk {

/// Keeps a verdict in the record and in every output, from before MPI starts. Until the test has
/// finished it is a FAIL, so however the launch ends, no earlier PASS is left.
class VerdictKeeper {
 public:
  VerdictKeeper(const RunRequest& request, VerdictFiles& files)
      : request_(request), files_(files) {}

  // On rank 0, in this order:
  /// Checks the outputs and writes the first verdict, unless that is done. An earlier record is set
  /// aside until `begin`.
  void claim();
  /// For bad input: undoes as much of `claim` as leaves no PASS in a feed. It does nothing later.
  void withdraw();
  /// `header` is for records that have no phases.
  void begin(RecordHeader header);
  /// Gives the unfinished verdict that it kept. The collectives' record is left to its own writer.
  Verdict save(Verdict so_far, std::string_view activity, const Launch& launch, bool writes_record);
  void finish(const Verdict& verdict, const Launch& launch, bool writes_record);

  /// On any rank and any thread. Another rank than 0 goes on from the record, if it can read it.
  void cut_short(const Launch& launch, const std::string& cause, const std::vector<int>& ranks);

 private:
  [[nodiscard]] std::filesystem::path set_aside() const;
  void write_record(const Verdict& verdict, const IsOutdated& is_outdated = {});
  void recall(const ClusterView& cluster);

  const RunRequest& request_;
  VerdictFiles& files_;
  std::mutex mutex_;
  enum class Step { none, claimed, begun, ended } step_ = Step::none;
  RecordHeader header_;
  Verdict so_far_;
  std::string activity_;
};

}  // namespace crosstalk
