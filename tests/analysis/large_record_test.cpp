#include "analysis/stats/summary.hpp"
#include "support/helpers.hpp"
#include "support/simulated_run.hpp"

namespace crosstalk {
namespace {

TEST(LargeRecord, TakesAtMostEightBytesASampleAndLosesNoOutlier) {
  const ScratchFolder folder;
  SimulatedRun{.ranks = 128, .iterations = 1500, .counters = 2}.write(folder / "run.h5");
  EXPECT_LE(std::filesystem::file_size(folder / "run.h5"), 8 * 128 * 1500 * 10);

  const Measurements run = read_measurements(RecordReader(folder / "run.h5"));
  const JobSummary gpt = summarize(run).arms.at(0).jobs.at(0);
  EXPECT_EQ(gpt.together->iterations, 5 * 1500);
  EXPECT_NEAR(gpt.alone->figures->mean, 0.2112, 1e-4);
  const std::vector<Point>& timeline = gpt.together->trials.at(1)->timeline;
  EXPECT_LE(timeline.size(), 600);
  EXPECT_GT(std::ranges::max(timeline, {}, &Point::y).y, SimulatedRun::stall_ns * 1e-9);
}

}  // namespace
}  // namespace crosstalk
