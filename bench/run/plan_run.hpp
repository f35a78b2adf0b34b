#pragma once

#include <functional>
#include <optional>

#include "bench/run/phase_runner.hpp"
#include "bench/run/watched_launch.hpp"
#include "plan/forecast.hpp"

namespace crosstalk {

/// One plan, from its set-up to its whole record. Every call is collective.
class PlanRun {
 public:
  /// Sets up, and writes the record's header once rank 0 has let `amend` change it.
  PlanRun(const Launch& launch, Plan plan,
          const std::function<void(RecordHeader&)>& amend = nullptr);

  void measure();
  /// Null but on rank 0. What is changed here is written by `finish`.
  RecordHeader* header() { return writer_ ? &writer_->header() : nullptr; }
  void finish();

 private:
  void settle_in_host(const Conditions& conditions);
  void begin_record(const Conditions& conditions, const std::function<void(RecordHeader&)>& amend);
  void open_record(RecordHeader header);

  const Launch& launch_;
  const RankContext& context_;
  Plan plan_;
  RankResources resources_;
  LaunchCounters counters_;
  ClockSync clock_;
  std::optional<Steering> steering_;
  int first_phase_ = 0;
  // On rank 0:
  std::optional<RecordWriter> writer_;
  std::optional<Progress> progress_;
};

}  // namespace crosstalk
