#pragma once

#include <memory>

#include "bench/engine/iteration_loop.hpp"
#include "bench/engine/message_log.hpp"
#include "bench/memory/payload.hpp"
#include "bench/setup/rank_resources.hpp"
#include "record/detail_rows.hpp"
#include "record/phase_rows.hpp"
#include "record/step_rows.hpp"

namespace crosstalk {

/// A job's connections on this rank, with all that they refer to.
struct JobConnections {
  ConnectionSetup setup;
  std::unique_ptr<Connections> connections;  ///< null for a library's collective
};

/// This rank's share of one job in one phase, from connecting to its rows in the record.
/// The constructor, `rehearse` and `settle` are collective over the job's ranks.
class JobPhase {
 public:
  /// Connects the job, unless an earlier phase of its arm and trial has `kept` its connections.
  JobPhase(const RankContext& context, const Plan& plan, int phase, const JobMembership& membership,
           const EntropyIndices* entropy_indices = nullptr,
           std::shared_ptr<JobConnections> kept = nullptr);

  /// Runs the untimed iteration with a known payload, and draws the job's start offset.
  void rehearse();
  /// Fails if that iteration left a wrong byte on this rank.
  void check_payload() const;

  [[nodiscard]] Window::Role role() const;
  [[nodiscard]] Duration start_offset() const { return start_offset_; }
  [[nodiscard]] SampleLog& log() { return log_; }
  [[nodiscard]] const Job& job() const { return setup_.job; }

  /// Null where they are few. New ones then cost little, and carry no congestion state over.
  [[nodiscard]] std::shared_ptr<JobConnections> connections_to_keep() const {
    return setup_.relays ? open_ : nullptr;
  }

  void iterate(Time start, Window& window, const std::function<void(Time)>& report);
  /// Agrees which iterations count.
  void settle(const Window& window);

  [[nodiscard]] std::int64_t first_counted() const { return first_counted_; }
  [[nodiscard]] std::int64_t end_counted() const { return end_counted_; }
  [[nodiscard]] const WindowRow& window_row() const { return window_row_; }
  [[nodiscard]] std::vector<FlowRow> flow_rows() const;
  /// None for a library's collective.
  [[nodiscard]] std::vector<SendingRow> sending_rows() const;
  [[nodiscard]] std::vector<MessageRow> message_rows(const ClockMap& clock) const;
  /// The timeline of the first counted iteration.
  [[nodiscard]] std::vector<StepTimeRow> step_time_rows(const ClockMap& clock) const;
  /// Whether the record has only the job's iterations, and this rank's totals.
  [[nodiscard]] bool summarises_iterations() const {
    return iteration_rows() * job().workload.ranks > work_.timing.max_rows;
  }
  [[nodiscard]] std::int64_t iteration_rows() const { return end_kept_ - first_kept_; }
  [[nodiscard]] IterationRow iteration_row(std::int64_t row, const PhaseRow& phase,
                                           const ClockMap& clock) const;

 private:
  JobPhase(const RankContext& context, const Plan& plan, int phase, const JobMembership& membership,
           const EntropyIndices* entropy_indices, std::shared_ptr<JobConnections> kept,
           const Arm& arm, const Job& job, Seed trial);
  std::unique_ptr<Transfer> make_transfer(Transport* transport, const Timing& timing);
  /// Collective.
  [[nodiscard]] bool has_too_many_flows() const;
  /// Leaves the stages inside the host out of the iterations to come.
  void begin_skipping();
  /// Collective. No rank stops serving its transport while another may still need it to.
  void wait_for_members();

  int world_rank_;
  Schedule schedule_;
  std::shared_ptr<JobConnections> open_;
  ConnectionSetup& setup_ = open_->setup;
  std::unique_ptr<MessageLog> messages_;
  std::unique_ptr<MessageLog> marks_;  ///< in the first trial, on each stage's first rank
  std::unique_ptr<Connections>& connections_ = open_->connections;
  std::unique_ptr<Transfer> transfer_;
  RankWork work_;
  Payload payload_;
  SampleLog log_;
  Seed offset_seed_;
  Duration start_offset_{0};
  std::vector<FlowRow> flows_;
  WindowRow window_row_;
  std::int64_t first_kept_ = 0;
  std::int64_t end_kept_ = 0;
  std::int64_t first_counted_ = 0;
  std::int64_t end_counted_ = 0;
};

/// Collective over the job's ranks. Runs `job` alone for a moment, outside any record, and gives
/// this rank's median iteration time. Nothing if no iteration counted.
std::optional<Duration> time_briefly(const RankContext& context, Job job, Timing timing,
                                     const JobMembership& membership, const ClockReading& clock);

}  // namespace crosstalk
