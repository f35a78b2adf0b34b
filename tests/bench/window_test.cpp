#include "bench/engine/window.hpp"

#include <deque>

#include "bench/engine/last_iteration.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

/// Ballots among ranks that one thread plays in turn.
class Election {
 public:
  class Voter final : public AsyncMaxReduce {
   public:
    explicit Voter(Election& election) : election_(election) {}
    void cast(Votes votes) override {
      Round& round = election_.rounds_[++round_];
      round = {{std::max(round.most[0], votes[0]), std::max(round.most[1], votes[1])},
               round.cast + 1};
    }
    std::optional<Votes> result() override {
      const Round& round = election_.rounds_[round_];
      return round.cast == election_.voters_.size() ? std::optional(round.most) : std::nullopt;
    }

   private:
    Election& election_;
    int round_ = 0;
  };

  AsyncMaxReduce& join() { return voters_.emplace_back(*this); }

 private:
  struct Round {
    AsyncMaxReduce::Votes most{};
    std::size_t cast = 0;
  };
  std::map<int, Round> rounds_;
  std::deque<Voter> voters_;
};

/// A rank whose iterations all last `each`, and whose clock is `skew` behind the run's.
struct SteadyRank {
  SteadyRank(const Timing& timing, Election& election, Window::Role role, Duration length,
             Duration behind = 0s)
      : each(length),
        skew(behind),
        log(timing.max_samples),
        window(timing, role, &log, Time(-skew), {.offset = skew}, election.join()) {
    log.begin(Time(-skew));
  }

  void live_until(Duration run_time) {
    const Time time(run_time - skew);
    while (log.last_end() + each <= time) log.add(log.last_end() + each, 0s);
    window.update(time);
  }

  Duration each;
  Duration skew;
  SampleLog log;
  Window window;
};

/// Gives the time at which the window is over for both.
Duration play(SteadyRank& one, SteadyRank& other) {
  for (Duration time = 0s; time < 100s; time += 1ms) {
    one.live_until(time);
    other.live_until(time);
    if (one.window.is_over() && other.window.is_over()) return time;
  }
  return Duration::max();
}

TEST(Window, OpensWhenAllAreWarmAndEndsWhenTheLastCountedIterationDoes) {
  const Timing timing{.duration = 2s, .warmup = 200ms};
  Election election;
  SteadyRank fast(timing, election, Window::Role::measured, 10ms);
  SteadyRank slow(timing, election, Window::Role::measured, 300ms, 1h);
  EXPECT_THAT(play(fast, slow), AllOf(testing::Ge(2400ms), testing::Le(2402ms)));
  EXPECT_EQ(fast.window.open(), Time(300ms));
  EXPECT_EQ(fast.window.close(), Time(2300ms));
  EXPECT_EQ(slow.window.close(), Time(2300ms - 1h));
  EXPECT_EQ(fast.window.first_inside(), 30);
  EXPECT_EQ(fast.window.end_inside(), 230);
  EXPECT_EQ(slow.window.first_inside(), 1);
  EXPECT_EQ(slow.window.end_inside(), 8);
}

TEST(Window, StaysOpenForAMeasuredJobsMinimumButNotABackgroundJobs) {
  for (const auto role : {Window::Role::measured, Window::Role::background}) {
    const Timing timing{.duration = 1s, .min_iterations = 5};
    Election election;
    SteadyRank fast(timing, election, Window::Role::measured, 10ms);
    SteadyRank slow(timing, election, role, 700ms);
    ASSERT_LT(play(fast, slow), 100s);
    EXPECT_EQ(slow.window.end_inside() - slow.window.first_inside(),
              role == Window::Role::measured ? 5 : 2);
  }
}

TEST(Window, AJobThatGivesUpHoldsNobodyUp) {
  const Timing timing{.duration = 1s};
  Election election;
  SteadyRank fast(timing, election, Window::Role::measured, 10ms);
  SteadyRank stuck(timing, election, Window::Role::measured, 1h);
  stuck.window.give_up();
  EXPECT_LT(play(fast, stuck), 2s);
  EXPECT_TRUE(stuck.window.gave_up());
}

TEST(Window, AFullLogForgetsWarmUpFirstAndCountsWhatItLeavesOut) {
  const Timing timing{.duration = 1s, .warmup = 1s, .max_samples = 1024};
  Election election;
  SteadyRank fast(timing, election, Window::Role::measured, 100us);
  SteadyRank slow(timing, election, Window::Role::measured, 100ms);
  ASSERT_LT(play(fast, slow), 100s);
  EXPECT_EQ(fast.log.oldest(), 10'000);
  EXPECT_EQ(fast.log.kept_end(), 11'024);
  EXPECT_EQ(fast.log.start_of(10'000), Time(1s));
  EXPECT_EQ(fast.log.end_of(11'023), Time(1'102'400us));
  EXPECT_EQ(fast.window.end_inside(), 20'000);
}

TEST(LastIteration, RanksRunToTheHighestThatAnyHasBegun) {
  Election election;
  VoteAfterWindow early(election.join());
  VoteAfterWindow late(election.join());
  EXPECT_EQ(early.may_run(6, false), true);
  EXPECT_EQ(early.may_run(7, true), std::nullopt);
  EXPECT_EQ(late.may_run(7, false), true);
  late.tend(true);
  EXPECT_EQ(early.may_run(7, true), true);
  EXPECT_EQ(early.may_run(8, true), false);
  EXPECT_EQ(late.may_run(8, true), false);
}

TEST(LastIteration, BlockingRanksStopTogetherOnOneRanksWord) {
  Election election;
  VoteAtCheckpoints told(election.join());
  VoteAtCheckpoints untold(election.join());
  std::int64_t iteration = 0;
  for (bool runs = true; runs; ++iteration) {
    ASSERT_LT(iteration, 10'000'000);
    runs = told.may_run(iteration, iteration >= 100).value();
    ASSERT_EQ(untold.may_run(iteration, false), runs);
  }
  EXPECT_GT(iteration, 100);
}

TEST(ClockMap, SpreadsDriftEvenly) {
  const ClockMap clock({Time(10s), 5s}, {Time(20s), 5s + 1ms});
  EXPECT_NEAR(static_cast<double>(clock.to_run(Time(15s))), 20.0005e9, 1);
}

}  // namespace
}  // namespace crosstalk
