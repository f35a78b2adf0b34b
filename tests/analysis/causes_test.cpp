#include "analysis/stats/recorded_fabric.hpp"
#include "analysis/stats/summary.hpp"
#include "record/writer.hpp"
#include "support/helpers.hpp"
#include "topology/generators/generators.hpp"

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

  std::vector<Finding> findings() {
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
      if (phase == 1) writer.append(events);
      writer.commit_phase();
    }
    const Measurements run = read_measurements(RecordReader(folder / "run.h5"));
    std::vector<Finding> found = summarize(run).findings;
    std::erase_if(found,
                  [](const Finding& finding) { return finding.code == codes::incomplete_run; });
    return found;
  }

  std::vector<FindingCode> found_codes() {
    std::vector<FindingCode> found;
    for (const Finding& finding : findings()) found.push_back(finding.code);
    return found;
  }

  ScratchFolder folder;
  RecordHeader header;
  std::array<std::optional<std::string>, 2> links{"x up", "y up"};
  std::array<std::vector<CounterSampleRow>, 2> samples;
  std::vector<EventRow> events;
  std::int64_t late_compute = 0;
  std::int64_t background_bytes = 1'000'000;
};

TEST_F(SlowedJob, IsUnexplainedWithoutEvidence) {
  EXPECT_THAT(found_codes(), ElementsAre(codes::unexplained));
}

TEST_F(SlowedJob, IsHostBoundWhenItsComputeGrew) {
  late_compute = 90 * milli;
  EXPECT_THAT(found_codes(), ElementsAre(codes::host_bound));
}

TEST_F(SlowedJob, IsThrottledWhenNotified) {
  count({"h0", "eth0", "cnps_handled"}, std::identity{});
  EXPECT_THAT(found_codes(), ElementsAre(codes::ecn_throttling));
}

TEST_F(SlowedJob, IsThrottledOrPausedByWhicheverAccountsForItsLoss) {
  count({"h0", "eth0", "cnps_handled"}, std::identity{});
  count({"h0", "eth0", "pause_frames_in"}, std::identity{});
  count({"h0", "eth0", "pause_us_in"}, [](std::int64_t time) { return 60 * time; });
  EXPECT_THAT(found_codes(), ElementsAre(codes::ecn_throttling));
  count({.host = "h0", .nic = "eth0", .meaning = "pause_us_in", .priority = 3},
        [](std::int64_t time) { return 400 * time; });
  EXPECT_THAT(found_codes(), ElementsAre(codes::pause_spreading));
  links[1] = "x up";
  EXPECT_THAT(found_codes(), ElementsAre(codes::shared_link));
}

TEST_F(SlowedJob, IsAVictimOfPausesOnlyWhereItsPathsAreKnownToBeFree) {
  count({"h0", "eth0", "transmit_wait"}, std::identity{});
  EXPECT_THAT(found_codes(), ElementsAre(codes::pause_spreading));
  links[1] = "x up";
  EXPECT_THAT(found_codes(), ElementsAre(codes::shared_link));
  links[0].reset();
  EXPECT_THAT(found_codes(), ElementsAre(codes::unexplained));
}

TEST_F(SlowedJob, SharesALinkWithABackgroundJobThatMarksHoldDown) {
  links[1] = "x up";
  background_bytes = 200'000;
  count({"h0", "eth0", "cnps_handled"}, std::identity{});
  header.jobs[1].expected_alone_s = 0.02;
  EXPECT_THAT(found_codes(), ElementsAre(codes::ecn_throttling))
      << "its own host may be what slows it";
  count({"h1", "eth0", "cnps_handled"}, std::identity{});
  EXPECT_THAT(found_codes(), ElementsAre(codes::shared_link));
}

TEST_F(SlowedJob, NamesTheSharedLinkWithItsHostItsLoadAndItsRate) {
  record_fabric(header, generate_fabric("fat-tree:hosts=2,leaves=1,rate=40Mbps"));
  links = {"h0-leaf0 up", "h0-leaf0 up"};
  const Finding shared = findings().at(0);
  EXPECT_THAT(shared.subjects, ElementsAre(Subject::of_job("a"), Subject::of_link("h0-leaf0", "h0"),
                                           Subject::of_job("b")));
  EXPECT_THAT(shared.summary, HasSubstr(fmt::format("offer {} to a {} link", format_rate({120e6}),
                                                    format_rate({40e6}))));
}

TEST_F(SlowedJob, GivesEachEventsSubjectItsKind) {
  record_fabric(header, generate_fabric("fat-tree:hosts=2,leaves=1,rate=80Mbps"));
  events = {{.phase = 1, .code = "link-flap", .subject = "h1-leaf0"},
            {.phase = 1, .code = "link-flap", .subject = "h0/eth0"},
            {.phase = 1, .code = "bandwidth-drop", .subject = "a"}};
  const std::vector<Finding> found = findings();
  EXPECT_THAT(found.at(0).subjects, ElementsAre(Subject::of_link("h1-leaf0", "h1")));
  EXPECT_THAT(found.at(1).subjects, ElementsAre(Subject::of_nic("h0/eth0", "h0")));
  EXPECT_THAT(found.at(2).subjects, ElementsAre(Subject::of_job("a")));
}

TEST_F(SlowedJob, HasAlarmsOnlyPastTheirThresholds) {
  count({"h0", "eth0", "pause_us_in"}, [](std::int64_t time) { return 700 * time; });
  count({.host = "s", .nic = "1", .meaning = "switch_buffer_size", .on_switch = true},
        [](std::int64_t) { return 1000; });
  count(
      {.host = "s", .nic = "1", .meaning = "switch_queue_depth", .on_switch = true, .gauge = true},
      [](std::int64_t) { return 790; });
  EXPECT_THAT(found_codes(), ElementsAre(codes::unexplained));
  count({"h1", "eth0", "pause_us_in"},
        [](std::int64_t time) { return 1000 * std::min<std::int64_t>(time, 300); });
  count({.host = "s", .nic = "1", .meaning = "switch_watermark", .on_switch = true, .gauge = true},
        [](std::int64_t) { return 810; });
  EXPECT_THAT(found_codes(),
              ElementsAre(codes::pause_storm, codes::buffer_pressure, codes::unexplained));
}

}  // namespace
}  // namespace crosstalk
