#include "watch/watch_recorder.hpp"

#include <gmock/gmock.h>

#include "analysis/real_jobs/watch_summary.hpp"
#include "support/scratch_folder.hpp"
#include "support/simulated_ports.hpp"

namespace crosstalk {
namespace {

TEST(WatchRecord, AKillLosesUnderAMinuteAndNoCountFallsBetweenPhases) {
  const ScratchFolder folder;
  SimulatedPorts ports(1, 1);
  ports.run_ring(0, 1, 8e9);
  WatchRecorder recorder(folder / "w.h5", ports.header, Existing::keep);
  for (int second = 1; second <= 199; ++second) {
    ports.advance(1, [&](const Readings& readings) { recorder.take(readings); });
    recorder.tend(ports.time_ns);
  }
  const WatchSummary killed = summarize_watch(RecordReader(folder / "w.h5"));
  EXPECT_GE(killed.seconds, 199 - 60);
  EXPECT_EQ(killed.counters.at("rdma_bytes_out").count, (killed.seconds - 1) * 1e9);

  recorder.commit_phase(ports.time_ns);
  recorder.finish();
  const WatchSummary whole = summarize_watch(RecordReader(folder / "w.h5"));
  EXPECT_EQ(whole.counters.at("rdma_bytes_out").count, 198e9);
  EXPECT_EQ(whole.counters.at("symbol_errors").count, 0);
}

TEST(WatchRecord, OneTooShortForASignalToPersistSaysSo) {
  for (const int spans : {persistent_spans - 1, persistent_spans}) {
    const ScratchFolder folder;
    WatchRecorder recorder(folder / "w.h5", SimulatedPorts(1, 1).header, Existing::keep);
    for (int span = 1; span <= spans; ++span) recorder.take({}, {}, span);
    recorder.commit_phase(spans);
    recorder.finish();
    EXPECT_EQ(RecordReader(folder / "w.h5").header().notes.empty(), spans == persistent_spans);
  }
}

}  // namespace
}  // namespace crosstalk
