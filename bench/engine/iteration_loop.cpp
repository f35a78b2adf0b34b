#include "bench/engine/iteration_loop.hpp"

#include <algorithm>
#include <utility>

#include "bench/bootstrap/rank_status.hpp"
#include "core/error.hpp"
#include "core/lists.hpp"

namespace crosstalk {
namespace {

Duration poll_timeout_of(const RankWork& work) {
  return work.polls ? Duration::zero() : tending_interval;
}

/// It allocates, so it is only for a transfer that has used half of its time.
void describe_if_late(const RankWork& work, Duration waited) {
  if (waited < work.timing.timeout / 2) return;
  std::vector<MessageCount> counts = work.transfer.message_counts();
  for (MessageCount& each : counts) each.peer = work.job.ranks[each.peer];
  rank_status.describe_transfer(std::move(counts), work.transfer.last_steps(work.job.ranks));
}

[[noreturn]] void fail_as_stuck(const RankWork& work, Duration waited) {
  constexpr std::size_t most_named = 16;
  std::vector<int> ranks;
  for (const MessageCount& each : work.transfer.message_counts())
    if (const int rank = work.job.ranks[each.peer];
        each.is_awaited && ranks.size() < most_named && std::ranges::count(ranks, rank) == 0)
      ranks.push_back(rank);
  throw RunError(
      "job {} has waited {} for {}; a rank or link is down, or one transfer takes longer "
      "than `timeout`, which you can raise",
      work.job.name, format_seconds(seconds(waited)),
      ranks.empty() ? "its other ranks" : "rank " + format_rank_list(ranks));
}

class IterationLoop {
 public:
  IterationLoop(const RankWork& work, Window& window, LastIteration& last, SampleLog& log,
                const std::function<void(Time)>& report)
      : work_(work), window_(window), last_(last), log_(log), report_(report) {}

  void run(Time start) {
    Time time = pause_until(start, [](Time) { return false; });
    log_.begin(time);
    const bool computes = work_.job.compute > Duration::zero();
    if (!computes) work_.transfer.start_queueing_ahead();
    for (std::int64_t iteration = 0;; ++iteration) {
      const Time computed = computes ? compute(time, iteration) : time;
      if (!may_run(iteration, computed)) break;
      Time end = transfer(computed);
      Duration moving = end - computed;
      // What the GPU did not time was spent launching and polling, and is no part of the transfer.
      if (const auto timed = work_.transfer.device_timing()) {
        end = std::max(timed->end, computed);
        moving = std::min(timed->length, end - computed);
      }
      log_.add(end, end - time - moving);
      time = end;
      tend_if_due(time);
    }
    if (work_.transfer.stop_queueing_ahead()) transfer(now());
    // A job that votes at checkpoints may stop on one rank's word, before this one has heard.
    pause_until(Time::max(), [&](Time woken) { return tend_and_is_over(woken); });
  }

 private:
  /// Waits as this rank should, asking `interrupt` now and then. Gives the time when it stopped.
  template <class Interrupt>
  Time pause_until(Time deadline, Interrupt interrupt) const {
    Time time = now();
    while (time < deadline && !interrupt(time)) {
      if (!work_.polls)
        std::this_thread::sleep_until(std::min(deadline, time + tending_interval));
      else if (work_.transfer.shares_core())
        std::this_thread::yield();
      time = now();
    }
    return time;
  }

  bool tend_and_is_over(Time time) {
    if (tend_if_due(time)) work_.transfer.advance(Duration::zero());
    return window_.is_over();
  }

  /// Once the window is over nothing counts, so the compute time is cut short.
  Time compute(Time start, std::int64_t iteration) {
    const double swing = 2 * work_.jitter.with(iteration).fraction() - 1;
    return pause_until(start + work_.job.compute + scaled(work_.job.jitter, swing),
                       [&](Time time) { return tend_and_is_over(time); });
  }

  bool may_run(std::int64_t iteration, Time since) {
    while (true) {
      if (const auto answer = last_.may_run(iteration, window_.is_over())) return *answer;
      if (!work_.polls) nap();
      work_.transfer.advance(Duration::zero());
      tend_while_waiting(since);
    }
  }

  Time transfer(Time begun) {
    // A spinning rank reads the clock seldom, so that it sees a message arrive sooner.
    const int polls_per_look = work_.polls ? 64 : 1;
    const Duration poll_timeout = poll_timeout_of(work_);
    rank_status.begin_transfer(begun);
    work_.transfer.begin(work_.job.reduce);
    for (int polls = 1; !work_.transfer.advance(poll_timeout); ++polls) {
      if (polls < polls_per_look) continue;
      polls = 0;
      tend_while_waiting(begun);
    }
    rank_status.end_transfer();
    return now();
  }

  bool tend_if_due(Time time) {
    if (time < next_tending_) return false;
    if (std::exchange(was_sending_, work_.transfer.is_sending()))
      log_.add_sending(time - next_tending_ + tending_interval);
    next_tending_ = time + tending_interval;
    window_.update(time);
    if (window_.is_over() && !over_since_) over_since_ = time;
    last_.tend(window_.is_over());
    report_(time);
    return true;
  }

  void tend_while_waiting(Time since) {
    const Time time = now();
    if (!tend_if_due(time)) return;
    describe_if_late(work_, time - since);
    const Time overdue = since + work_.timing.timeout;
    if (time < overdue) return;
    // The other jobs may be starving this one. If so it will move once their window is over.
    window_.give_up();
    Time relieved = std::max(overdue, window_.close().value_or(overdue));
    // They hear that it is over in mid-transfer, and have as long as any to finish that.
    if (over_since_) relieved = std::max(relieved, *over_since_ + work_.timing.timeout);
    if (!work_.has_company || time > relieved + work_.timing.timeout)
      fail_as_stuck(work_, time - since);
  }

  const RankWork& work_;
  Window& window_;
  LastIteration& last_;
  SampleLog& log_;
  const std::function<void(Time)>& report_;
  Time next_tending_;
  bool was_sending_ = false;
  std::optional<Time> over_since_;
};

}  // namespace

Duration run_checked_transfer(const RankWork& work) {
  const Duration limit = work.timing.timeout * (work.has_company ? 2 : 1);
  const Time begun = now();
  rank_status.begin_transfer(begun);
  work.transfer.begin(true);
  while (!work.transfer.advance(poll_timeout_of(work))) {
    describe_if_late(work, now() - begun);
    if (now() - begun > limit) fail_as_stuck(work, now() - begun);
  }
  rank_status.end_transfer();
  return now() - begun;
}

void run_iterations(const RankWork& work, Time start, Window& window, LastIteration& last,
                    SampleLog& log, const std::function<void(Time)>& report) {
  IterationLoop(work, window, last, log, report).run(start);
}

}  // namespace crosstalk
