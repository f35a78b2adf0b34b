#include "analysis/reports/steering_report.hpp"

#include "record/writer.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

TEST(SteeringReport, TakesTheFastestTrialThoughABackgroundJobHasNoTimes) {
  const ScratchFolder folder;
  const RecordHeader header{
      .ranks = {{.host = "h0", .gid = "10.0.0.1"}, {.host = "h1", .gid = "10.0.0.2"}},
      .arms = {{"default"}},
      .jobs = {{.name = "a", .ranks = "0"}, {.name = "b", .ranks = "1", .background = true}}};
  RecordWriter writer(folder / "run.h5", header, Existing::keep);
  for (int trial = 0; const std::int64_t time_ns : {3000, 1000, 2000}) {
    writer.append(std::vector<PhaseRow>{{.trial = trial}});
    writer.append(std::vector<WindowRow>{{trial, 0, 0, 1}, {trial, 1}});
    writer.append(std::vector<IterationRow>{{trial, 0, 0, true, 0, 0, time_ns}});
    writer.append(std::vector<FlowRow>{
        {.phase = trial, .destination = 1, .bytes = 8, .flow_label = 100 + trial}});
    writer.commit_phase();
    ++trial;
  }
  const RecordReader record(folder / "run.h5");
  const Measurements run = read_measurements(record);
  EXPECT_THAT(steering_report(record, summarize(run), ""), HasSubstr("trial 2 of the arm default"));
}

}  // namespace
}  // namespace crosstalk
