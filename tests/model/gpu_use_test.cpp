#include "model/gpu_use.hpp"

#include "model/link_sharing.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

GpuUse crux(std::array<double, 2> gpus, std::array<double, 2> compute,
            std::array<double, 2> transfer, std::array<int, 2> levels, const Sampling& sampling) {
  std::vector<Contender> jobs;
  for (const int i : {0, 1})
    jobs.push_back({{{{{LinkDirection::up(0), transfer.at(i), transfer.at(i)}}, transfer.at(i)}},
                    compute.at(i),
                    levels.at(i)});
  const std::vector<double> times = times_together(jobs, sampling);
  std::vector<GpuTimes> all;
  for (const int i : {0, 1})
    all.push_back(
        {gpus.at(i), compute.at(i), compute.at(i) + transfer.at(i), compute.at(i) + times[i]});
  return gpu_use_of(all);
}

TEST(Priority, WastedGpuSecondsAreThoseOfTheWorkedExample) {
  const auto wasted = [](int small, int large) {
    return crux({1, 10}, {9, 9}, {0.1, 0.1}, {small, large}, {1, 0.5, std::nullopt}).wasted_s;
  };
  EXPECT_NEAR(wasted(1, 0), 1.0, 1e-3);
  EXPECT_NEAR(wasted(0, 1), 0.1, 1e-3);
  EXPECT_NEAR(wasted(0, 0), 1.1, 1e-3);
}

TEST(Priority, GpuUseIsThatOfCruxsExample) {
  const auto share = [](int first, int second) {
    return crux({10, 10}, {2, 1}, {2, 1}, {first, second}, {1, 500, std::nullopt}).share;
  };
  EXPECT_NEAR(share(1, 0), 0.375, 1e-3);
  EXPECT_NEAR(share(0, 1), 0.417, 1e-3);
}

}  // namespace
}  // namespace crosstalk
