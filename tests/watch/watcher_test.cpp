#include "watch/watcher.hpp"

#include <gmock/gmock.h>

#include "core/random.hpp"
#include "core/text.hpp"
#include "support/simulated_ports.hpp"
#include "watch/live_text.hpp"

namespace crosstalk {
namespace {

struct WatchedCluster {
  explicit WatchedCluster(int hosts, int nics = 1, const std::string& jobs = "")
      : ports(hosts, nics) {
    if (!jobs.empty()) watcher.list_jobs(parse_job_table(jobs, "jobs"));
    ports.advance(1, [&](const Readings& readings) { watcher.take(readings); });
  }

  /// What was raised, and with a minus cleared: the code and its subjects.
  std::vector<std::string> run(int spans) {
    std::vector<std::string> said;
    for (int span = 0; span < spans; ++span) {
      ports.advance(10, [&](const Readings& readings) { watcher.take(readings); });
      changes = watcher.close_span();
      for (const auto& [finding, is_cleared] : changes)
        said.push_back(fmt::format("{}{} {}", is_cleared ? "-" : "", finding.code.name(),
                                   join(names_of(finding.subjects), " ")));
    }
    return said;
  }

  void run_incast(int sink, int senders) {
    ports.nic(sink).in_bps = 390e9;
    for (int host = sink + 1; host <= sink + senders; ++host) {
      ports.nic(host).out_bps = 390e9 / senders;
      ports.nic(host).paused = 0.8;
    }
  }

  SimulatedPorts ports;
  Watcher watcher{ports.header};
  std::vector<AlertChange> changes;
};

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(WatchAtFullSize, NamesTheIncastAmongThirtyJobsThatSend) {
  std::string table;
  for (int job = 0; job < 32; ++job)
    table += fmt::format("j{} h[{}-{}]\n", job, 16 * job, 16 * job + 15);
  WatchedCluster cluster(512, 8, table);
  cluster.ports.run_ring(16, 496, 300e9);
  EXPECT_THAT(cluster.run(4), IsEmpty());
  cluster.run_incast(0, 15);
  cluster.ports.nic(200, 3).paused = 0.3;
  EXPECT_THAT(cluster.run(2), IsEmpty());
  EXPECT_THAT(cluster.run(2), ElementsAre("job-paused j0", "job-paused j12 j0"));
  EXPECT_THAT(
      cluster.watcher.alerts().back().summary,
      HasSubstr("30% of the time on h200/n3, while j0 sent an incast of 390 Gb/s into h0/n0"));
}

TEST(WatchAtFullSize, ASwitchThatFailsTakesAFewLinesAndNotOneForEachLink) {
  WatchedCluster cluster(512, 8);
  for (int host = 0; host < 64; ++host) cluster.ports.nic(host, 2).is_up = false;
  EXPECT_EQ(cluster.run(1).size(), 64U);
  const std::string lines = span_lines(cluster.watcher, cluster.changes, 0);
  EXPECT_EQ(std::ranges::count(lines, '\n'), 6);
  EXPECT_THAT(cluster.run(3), testing::Contains("link-down h63/n2"));
  EXPECT_EQ(cluster.watcher.alerts().size(), 128U);
}

TEST(Watch, RatesAreTheSumOfTheNicsThatWereReadAndAResetAddsNothing) {
  WatchedCluster cluster(3, 2, "a h[0-1]\nb h1\n");
  cluster.ports.run_ring(0, 3, 100e9);
  cluster.run(1);
  cluster.ports.nic(0, 1).counts.clear();
  cluster.ports.nic(0, 1).out_bps = 1e9;
  cluster.run(1);
  const auto rates = cluster.watcher.job_rates();
  ASSERT_EQ(rates.size(), 3U);
  EXPECT_NEAR(rates[0].out_bps.value(), 300e9, 1e3);
  EXPECT_EQ(rates[0].nics_read, 3);
  EXPECT_TRUE(rates[0].shares_hosts && rates[1].shares_hosts && !rates[2].shares_hosts);
  EXPECT_EQ(rates[2].job, "unlisted hosts");
}

TEST(Watch, AStormMustPersistAndIsRaisedAndClearedOnce) {
  WatchedCluster cluster(2);
  for (const int spans : {2, 2, 10}) {
    cluster.ports.nic(1).pausing = 0.99;
    EXPECT_EQ(join(cluster.run(spans)), spans > 2 ? "pause-storm h1/n0" : "");
    cluster.ports.nic(1).pausing = 0;
    EXPECT_EQ(join(cluster.run(5)), spans > 2 ? "-pause-storm h1/n0" : "");
  }
}

TEST(Watch, WithoutAnIncastTheJobThatBeganWithThePausesIsNamed) {
  WatchedCluster cluster(6, 1, "victim h[0-1]\nold h[2-3]\nnew h[4-5]\n");
  cluster.ports.run_ring(0, 4, 300e9);
  cluster.run(6);
  cluster.ports.run_ring(4, 2, 100e9);
  cluster.ports.nic(0).paused = 0.2;
  EXPECT_THAT(cluster.run(3), ElementsAre("job-paused victim new"));
}

TEST(Watch, AFlapBetweenReadingsIsCountedAndOneThatIsSeenIsNotCountedTwice) {
  WatchedCluster cluster(2);
  ++cluster.ports.nic(0).counts["link_downs"];
  EXPECT_THAT(cluster.run(1), ElementsAre("link-flap h0/n0"));
  ++cluster.ports.nic(0).counts["link_downs"];
  cluster.ports.nic(0).is_up = false;
  cluster.run(1);
  cluster.ports.nic(0).is_up = true;
  EXPECT_THAT(cluster.run(40), ElementsAre("-link-flap h0/n0"));
  EXPECT_EQ(cluster.watcher.ports()[0].flaps, 2);
}

TEST(Watch, ErrorsMustKeepGrowingAndAFullCounterIsNotTakenForHealth) {
  WatchedCluster cluster(2);
  double& errors = cluster.ports.nic(0).counts["symbol_errors"];
  errors = 500;
  EXPECT_THAT(cluster.run(40), IsEmpty());
  for (int time = 1; time <= 3; ++time) {
    ++errors;
    EXPECT_EQ(join(cluster.run(12)), time == 3 ? "link-errors h0/n0" : "");
  }
  errors = 65535;
  EXPECT_THAT(cluster.run(3), ElementsAre("counter-lost h0/n0"));
}

TEST(Watch, ASilentHostOrNicIsNamedAndIsNoDropInItsJobsTraffic) {
  WatchedCluster cluster(2, 2);
  cluster.ports.run_ring(0, 2, 300e9);
  cluster.run(5);
  cluster.ports.nic(0, 1).is_readable = false;
  for (const int number : {0, 1}) cluster.ports.nic(1, number).is_heard = false;
  EXPECT_THAT(cluster.run(10), ElementsAre("counter-lost h0/n1", "host-missing h1"));
}

TEST(Watch, ADropAndAStopAreToldApart) {
  WatchedCluster cluster(4, 1, "a h[0-1]\nb h[2-3]\n");
  cluster.ports.run_ring(0, 4, 300e9);
  cluster.run(10);
  cluster.ports.run_ring(0, 2, 120e9);
  cluster.ports.run_ring(2, 2, 0);
  EXPECT_THAT(cluster.run(2), IsEmpty());
  EXPECT_THAT(cluster.run(25), ElementsAre("bandwidth-drop a", "traffic-stopped b"));
  cluster.ports.run_ring(0, 4, 300e9);
  EXPECT_THAT(cluster.run(3), ElementsAre("-bandwidth-drop a", "-traffic-stopped b"));
}

TEST(Watch, ALowerRateBecomesTheUsualOneAndSilenceNever) {
  WatchedCluster cluster(2);
  cluster.ports.run_ring(0, 2, 200e9);
  cluster.run(3);
  cluster.ports.run_ring(0, 2, 50e9);
  EXPECT_THAT(cluster.run(250),
              ElementsAre("bandwidth-drop all hosts", "-bandwidth-drop all hosts"));
  cluster.ports.run_ring(0, 2, 0);
  EXPECT_THAT(cluster.run(500), ElementsAre("traffic-stopped all hosts"));
}

TEST(Watch, PausesThatComeWithEachStepPersist) {
  WatchedCluster cluster(2);
  std::string said;
  for (int span = 0; span < 30; ++span) {
    cluster.ports.nic(0).paused = span % 3 == 2 ? 0 : 0.5;
    said += join(cluster.run(1));
  }
  EXPECT_EQ(said, "job-paused all hosts");
}

TEST(Watch, ASwitchPollerThatFailsIsOneAlert) {
  RecordHeader header;
  header.ranks = {{"h0", "n0"}};
  header.counters = {{"h0", "n0", "bytes_out"}};
  for (const char* port : {"swp1", "swp2"})
    header.counters.push_back(
        {.host = "leaf0", .nic = port, .meaning = "switch_rx_err", .on_switch = true});
  Watcher watcher(header);
  watcher.take({1, 0, {CounterValue{}, CounterValue{}}});
  watcher.take({1, 1, {std::nullopt, std::nullopt}});
  for (int span = 0; span < persistent_spans; ++span) {
    watcher.take({0, span, {CounterValue{}}});
    watcher.close_span();
  }
  ASSERT_EQ(watcher.alerts().size(), 1U);
  EXPECT_THAT(watcher.alerts()[0].summary, HasSubstr("leaf0/swp1, leaf0/swp2"));
}

TEST(Watch, ASwitchThatIsPolledRarelyIsStillDownAndIsNoFlap) {
  RecordHeader header;
  header.ranks = {{"h0", "n0"}};
  header.counters = {{"h0", "n0", "bytes_out"},
                     {.host = "leaf0", .meaning = "switch_up", .on_switch = true}};
  Watcher watcher(header);
  watcher.take({1, 0, {CounterValue{1}}});
  for (int span = 0; span <= persistent_spans; ++span) {
    watcher.take({0, span, {CounterValue{}}});
    if (span == 1) watcher.take({1, span, {CounterValue{0}}});
    watcher.close_span();
  }
  ASSERT_EQ(watcher.alerts().size(), 1U);
  EXPECT_EQ(watcher.alerts()[0].code.name(), "switch-down");
}

TEST(Watch, ADownLinkIsNotClearedByItsHostsSilence) {
  WatchedCluster cluster(2);
  cluster.ports.nic(1).is_up = false;
  EXPECT_THAT(cluster.run(4), ElementsAre("link-flap h1/n0", "link-down h1/n0"));
  cluster.ports.nic(1).is_heard = false;
  EXPECT_THAT(cluster.run(10), ElementsAre("host-missing h1"));
}

TEST(Watch, CheckpointsAndNoiseRaiseOneAlertAtMostAndAHangStillDoes) {
  WatchedCluster cluster(2);
  std::size_t said = 0;
  for (int span = 0; span < 1000; ++span) {
    cluster.ports.run_ring(0, 2,
                           span % 60 >= 54 ? 0 : 200e9 + 100e9 * Seed().with(span).fraction());
    said += cluster.run(1).size();
  }
  EXPECT_EQ(said, 2U) << "the first checkpoint, raised and cleared";
  cluster.ports.run_ring(0, 2, 0);
  EXPECT_THAT(cluster.run(12), ElementsAre("traffic-stopped all hosts"));
}

TEST(Watch, AJobThatHasLeftTheTableHasNotStopped) {
  WatchedCluster cluster(2, 1, "a h[0-1]\n");
  cluster.ports.run_ring(0, 2, 300e9);
  cluster.run(10);
  cluster.ports.run_ring(0, 2, 0);
  cluster.run(1);
  cluster.watcher.list_jobs({});
  EXPECT_THAT(cluster.run(10), IsEmpty());
}

}  // namespace
}  // namespace crosstalk
