#include "analysis/stats/summary.hpp"
#include "record/writer.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

constexpr std::int64_t milli = 1'000'000;

/// Job a takes 100 ms alone and 200 ms beside b, on a link of its own unless a test says
/// otherwise.
class SlowedJob : public testing::Test {
 protected:
  SlowedJob() {
    header.about = {{"link_rate_bps", "80000000"}};
    header.ranks = {{"h0", "eth0", "", true}, {"h1", "eth0", "", true}};
    header.arms = {{"default"}};
    header.jobs = {{.name = "a", .ranks = "0"}, {.name = "b", .ranks = "1", .background = true}};
  }

  /// `read` gives the counter at a time of the phase together, in milliseconds.
  void count(CounterRow counter, const std::function<std::int64_t(std::int64_t)>& read) {
    const auto row = static_cast<int>(header.counters.size());
    header.counters.push_back(std::move(counter));
    for (const int phase : {0, 1})
      for (std::int64_t time = 0; time <= 1000; time += 100)
        samples.at(phase).push_back({phase, row, time * milli, phase * read(time)});
  }

  std::vector<std::string> codes() {
    RecordWriter writer(folder / "run.h5", header, Existing::replace);
    for (const int phase : {0, 1}) {
      writer.append(std::vector<PhaseRow>{{.job = phase == 0 ? std::optional(0) : std::nullopt}});
      for (int job = 0; job <= phase; ++job) {
        writer.append(std::vector<WindowRow>{{phase, job, 0, 1}});
        writer.append(std::vector<IterationRow>{
            {phase, job, job, true, 0, 0, (phase + 1) * (100 * milli), phase * late_compute}});
        writer.append(std::vector<PathRow>{{phase, job, job, 1 - job, 0,
                                            job == 0 ? 1'000'000 : background_bytes, "traced",
                                            links.at(job), std::nullopt, true}});
      }
      writer.append(samples.at(phase));
      writer.commit_phase();
    }
    const Measurements run = read_measurements(RecordReader(folder / "run.h5"));
    std::vector<std::string> found;
    for (const Finding& finding : summarize(run).findings)
      if (finding.code != codes::incomplete_run) found.push_back(finding.code);
    return found;
  }

  ScratchFolder folder;
  RecordHeader header;
  std::array<std::optional<std::string>, 2> links{"x up", "y up"};
  std::array<std::vector<CounterSampleRow>, 2> samples;
  std::int64_t late_compute = 0;
  std::int64_t background_bytes = 1'000'000;
};

TEST_F(SlowedJob, IsUnexplainedWithoutEvidence) {
  EXPECT_THAT(codes(), ElementsAre("unexplained"));
}

TEST_F(SlowedJob, IsHostBoundWhenItsComputeGrew) {
  late_compute = 90 * milli;
  EXPECT_THAT(codes(), ElementsAre(codes::host_bound));
}

TEST_F(SlowedJob, IsThrottledWhenNotified) {
  count({"h0", "eth0", "cnps_handled"}, std::identity{});
  EXPECT_THAT(codes(), ElementsAre(codes::ecn_throttling));
}

TEST_F(SlowedJob, IsThrottledOrPausedByWhicheverAccountsForItsLoss) {
  count({"h0", "eth0", "cnps_handled"}, std::identity{});
  count({"h0", "eth0", "pause_frames_in"}, std::identity{});
  count({"h0", "eth0", "pause_us_in"}, [](std::int64_t time) { return 60 * time; });
  EXPECT_THAT(codes(), ElementsAre(codes::ecn_throttling));
  count({.host = "h0", .nic = "eth0", .meaning = "pause_us_in", .priority = 3},
        [](std::int64_t time) { return 400 * time; });
  EXPECT_THAT(codes(), ElementsAre(codes::pause_spreading));
  links[1] = "x up";
  EXPECT_THAT(codes(), ElementsAre(codes::shared_link));
}

TEST_F(SlowedJob, IsAVictimOfPausesOnlyWhereItsPathsAreKnownToBeFree) {
  count({"h0", "eth0", "transmit_wait"}, std::identity{});
  EXPECT_THAT(codes(), ElementsAre(codes::pause_spreading));
  links[1] = "x up";
  EXPECT_THAT(codes(), ElementsAre(codes::shared_link));
  links[0].reset();
  EXPECT_THAT(codes(), ElementsAre("unexplained"));
}

TEST_F(SlowedJob, SharesALinkWithABackgroundJobThatMarksHoldDown) {
  links[1] = "x up";
  background_bytes = 200'000;
  count({"h0", "eth0", "cnps_handled"}, std::identity{});
  header.jobs[1].expected_alone_s = 0.02;
  EXPECT_THAT(codes(), ElementsAre(codes::ecn_throttling)) << "its own host may be what slows it";
  count({"h1", "eth0", "cnps_handled"}, std::identity{});
  EXPECT_THAT(codes(), ElementsAre(codes::shared_link));
}

TEST_F(SlowedJob, HasAlarmsOnlyPastTheirThresholds) {
  count({"h0", "eth0", "pause_us_in"}, [](std::int64_t time) { return 700 * time; });
  count({.host = "s", .nic = "1", .meaning = "switch_buffer_size", .on_switch = true},
        [](std::int64_t) { return 1000; });
  count(
      {.host = "s", .nic = "1", .meaning = "switch_queue_depth", .on_switch = true, .gauge = true},
      [](std::int64_t) { return 790; });
  EXPECT_THAT(codes(), ElementsAre("unexplained"));
  count({"h1", "eth0", "pause_us_in"},
        [](std::int64_t time) { return 1000 * std::min<std::int64_t>(time, 300); });
  count({.host = "s", .nic = "1", .meaning = "switch_watermark", .on_switch = true, .gauge = true},
        [](std::int64_t) { return 810; });
  EXPECT_THAT(codes(), ElementsAre(codes::pause_storm, codes::buffer_pressure, "unexplained"));
}

}  // namespace
}  // namespace crosstalk
