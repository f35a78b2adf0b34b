#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "analysis/reports/reports.hpp"
#include "cli/paper_cluster.hpp"
#include "plan/forecast.hpp"
#include "plan/planner.hpp"
#include "support/scratch_folder.hpp"
#include "support/simulated_run.hpp"

namespace crosstalk {
namespace {

void at_three_scales(benchmark::internal::Benchmark* each) {
  each->Arg(1024)->Arg(10'240)->Arg(102'400)->UseRealTime()->Unit(benchmark::kMillisecond);
}

SimulatedRun run_at_scale(const benchmark::State& state) {
  return {.ranks = static_cast<int>(state.range(0)), .iterations = 20, .counters = 4};
}

void planning(benchmark::State& state) {
  while (state.KeepRunning()) {
    const Cluster cluster = cluster_on(
        fmt::format("rail-optimized:hosts={},nics=8,radix=128,rate=400Gbps", state.range(0) / 8));
    Inputs inputs;
    benchmark::DoNotOptimize(forecast(make_plan({"interference"}, cluster, inputs), cluster, {}));
  }
}
BENCHMARK(planning)->Apply(at_three_scales);

void recording(benchmark::State& state) {
  const ScratchFolder folder;
  while (state.KeepRunning()) run_at_scale(state).write(folder / "run.h5");
}
BENCHMARK(recording)->Apply(at_three_scales);

void reporting(benchmark::State& state) {
  const ScratchFolder folder;
  run_at_scale(state).write(folder / "run.h5");
  while (state.KeepRunning()) {
    const Measurements run = read_measurements(RecordReader(folder / "run.h5"));
    benchmark::DoNotOptimize(html_report(summarize(run)));
  }
}
BENCHMARK(reporting)->Apply(at_three_scales);

/// Of twenty trials of a million iterations.
void quantile(benchmark::State& state) {
  std::vector<std::vector<std::int64_t>> trials(20, std::vector<std::int64_t>(1'000'000));
  Distribution distribution;
  for (Seed seed; auto& times : trials) {
    for (std::int64_t& time : times)
      time = static_cast<std::int64_t>((seed = seed.with(0)).below(1'000'000));
    std::ranges::sort(times);
    distribution.add_trial(times);
  }
  while (state.KeepRunning()) benchmark::DoNotOptimize(distribution.quantile(0.99));
  state.SetItemsProcessed(state.iterations());
}
BENCHMARK(quantile);

}  // namespace
}  // namespace crosstalk
