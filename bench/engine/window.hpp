#pragma once

#include <optional>

#include "bench/engine/async_max_reduce.hpp"
#include "bench/engine/sample_log.hpp"
#include "plan/plan.hpp"

namespace crosstalk {

/// One rank's part in agreeing when a phase's window opens, closes and is over.
///
/// All ranks of all jobs vote three times, and none waits for a result: they learn afterwards when
/// the window opened, and keep iterating until they hear that it is over.
class Window {
 public:
  enum class Role { idle, background, measured };

  /// `log` is null for an idle rank. `start` is when this rank's job begins.
  Window(const Timing& timing, Role role, SampleLog* log, Time start, const ClockReading& clock,
         AsyncMaxReduce& reduction)
      : timing_(timing),
        role_(role),
        log_(log),
        start_(start),
        clock_(clock),
        reduction_(reduction) {}

  /// Moves the agreement on as far as it can go.
  void update(Time time);
  /// Stops holding the other jobs up for this one, which is not getting its iterations done.
  void give_up() { gave_up_ = gave_up_ || !is_over(); }

  /// Whether every iteration that counts has ended, in every job.
  [[nodiscard]] bool is_over() const { return stage_ == Stage::over; }
  [[nodiscard]] bool gave_up() const { return gave_up_; }
  [[nodiscard]] std::optional<Time> open() const { return open_; }
  [[nodiscard]] std::optional<Time> close() const { return close_; }
  /// This rank's first iteration in the window, and the one after its last.
  [[nodiscard]] std::int64_t first_inside() const { return first_inside_; }
  [[nodiscard]] std::int64_t end_inside() const;

 private:
  enum class Stage { warming, gathering, measuring, over };

  [[nodiscard]] std::optional<Time> own_vote(Time time);
  void adopt(Time agreed);

  const Timing& timing_;
  Role role_;
  SampleLog* log_;
  Time start_;
  ClockReading clock_;
  AsyncMaxReduce& reduction_;
  Stage stage_ = Stage::warming;
  bool has_voted_ = false;
  bool gave_up_ = false;
  std::optional<Time> open_;
  std::optional<Time> close_;
  std::int64_t first_inside_ = 0;
  std::int64_t completed_by_close_ = 0;
};

}  // namespace crosstalk
