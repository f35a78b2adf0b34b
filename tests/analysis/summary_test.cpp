#include "analysis/stats/summary.hpp"

#include "analysis/reports/summary_text.hpp"
#include "core/units.hpp"
#include "record/writer.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

constexpr std::int64_t ms = 1'000'000;

/// Two arms of gpt (ranks 0 and 1) and a background job (ranks 2 and 3), on two hosts.
class InventedRun : public testing::Test {
 protected:
  InventedRun() {
    header.planned_phases = 100;
    header.ranks = {{"a", "eth0"}, {"b", "eth0"}, {"a", "eth1"}, {"b", "eth1"}};
    header.arms = {{"first"}, {"second"}};
    for (const int arm : {0, 1}) {
      header.jobs.push_back({.arm = arm,
                             .name = "gpt",
                             .size = 1'000'000,
                             .ranks = "0-1",
                             .bus_factor = 2,
                             .work = "w"});
      header.jobs.push_back({.arm = arm, .name = "bert", .ranks = "2-3", .background = true});
    }
    header.counters = {{"a", "eth0", "bytes_out"}, {"a", "", "tcp_retransmits"}};
  }

  RecordWriter& writer() {
    if (!writer_) writer_.emplace(folder_ / "run.h5", header, Existing::keep);
    return *writer_;
  }

  /// Rank 1 computes for 10 ms and ends each iteration 1 ms after rank 0.
  void add_phase(int arm, int trial, bool alone, std::int64_t each_ms, int count,
                 bool starved = false) {
    const int job = 2 * arm;
    writer().append(
        std::vector<PhaseRow>{{arm, trial, "", alone ? std::optional(job) : std::nullopt}});
    writer().append(std::vector<WindowRow>{{phases_, job, 0, count, 0, starved}});
    if (!alone) writer().append(std::vector<WindowRow>{{phases_, job + 1}});
    std::vector<IterationRow> rows;
    for (const int rank : {0, 1})
      for (int i = 0; i <= count; ++i) {
        const std::int64_t start = (i * each_ms + rank) * ms;
        const bool counted = i < count;
        rows.push_back({phases_, job, rank, counted, i, start,
                        start + (counted ? each_ms : 9999) * ms, 10 * ms * rank});
      }
    writer().append(rows);
    writer().commit_phase();
    ++phases_;
  }

  const Summary& summary() {
    run_ = read_measurements(RecordReader(folder_ / "run.h5"));
    return summary_.emplace(summarize(run_));
  }

  static std::ptrdiff_t count_of(const Summary& summary, FindingCode code) {
    return std::ranges::count(summary.findings, code, &Finding::code);
  }

  RecordHeader header;

 private:
  ScratchFolder folder_;
  std::optional<RecordWriter> writer_;
  int phases_ = 0;
  Measurements run_;
  std::optional<Summary> summary_;
};

TEST_F(InventedRun, AMeanIsTheMeanOfTrialMeans) {
  add_phase(0, 0, true, 20, 90);
  add_phase(0, 1, true, 200, 9);
  const PhaseSummary& alone = summary().arms[0].jobs[0].alone.value();
  EXPECT_EQ(alone.iterations, 99);
  EXPECT_TRUE(alone.p99_is_rough());
  EXPECT_DOUBLE_EQ(alone.figures.value().mean, 0.110);
  EXPECT_DOUBLE_EQ(alone.figures.value().algorithm_bandwidth.value(), 1e7);
  EXPECT_DOUBLE_EQ(alone.figures.value().bus_bandwidth.value(), 2e7);
}

TEST_F(InventedRun, ATransferBeginsWhenTheLastRankHasComputed) {
  writer().append(std::vector<PhaseRow>{{0, 0, "", 0}});
  writer().append(std::vector<WindowRow>{{0, 0, 0, 1}});
  // The rank that starts first computes longest. Both are ready by 32 ms.
  writer().append(std::vector<IterationRow>{{0, 0, 0, true, 0, 0, 82 * ms, 32 * ms},
                                            {0, 0, 1, true, 0, 4 * ms, 80 * ms, 27 * ms}});
  writer().commit_phase();
  const auto& figures = summary().arms[0].jobs[0].alone.value().figures.value();
  EXPECT_DOUBLE_EQ(figures.mean, 0.078);
  EXPECT_DOUBLE_EQ(figures.algorithm_bandwidth.value(), 1e6 / 0.050);
}

TEST_F(InventedRun, TheAnswerGivesTheSlowdownOverPairedTrials) {
  for (const int trial : {0, 1, 2}) {
    add_phase(0, trial, true, 100, 5);
    add_phase(0, trial, false, 110 + trial, 5);
  }
  add_phase(0, 3, true, 900, 5);
  EXPECT_EQ(answer_sentences(summary()).at(0),
            "With first, gpt is 11% slower beside bert, 95% interval 9–14%.");
  EXPECT_EQ(count_of(summary(), codes::incomplete_run), 1);
}

TEST_F(InventedRun, GainIsAgainstTheBaselineTogether) {
  add_phase(0, 0, false, 135, 5);
  add_phase(1, 0, false, 100, 5);
  const Summary& result = summary();
  EXPECT_FALSE(result.arms[0].jobs[0].gain);
  EXPECT_NEAR(result.arms[1].jobs[0].gain.value().value, 0.35, 1e-12);
}

TEST_F(InventedRun, ThereIsNoGainBetweenDifferentWork) {
  header.jobs[2].work = "other";
  add_phase(0, 0, false, 135, 5);
  add_phase(1, 0, false, 100, 5);
  EXPECT_FALSE(summary().arms[1].jobs[0].gain);
}

TEST_F(InventedRun, AStarvedJobGetsNoFigures) {
  add_phase(0, 0, true, 100, 5);
  add_phase(0, 0, false, 30'000, 1, true);
  const Summary& result = summary();
  EXPECT_FALSE(result.arms[0].jobs[0].together.value().figures);
  EXPECT_FALSE(result.arms[0].jobs[0].slowdown);
  EXPECT_EQ(count_of(result, codes::starved), 1);
}

TEST_F(InventedRun, CountersAreOwnedSharedOrAbsent) {
  writer().append(
      std::vector<CounterSampleRow>{{0, 0, 0, 50}, {0, 0, 9, 80}, {0, 1, 0, 1}, {0, 1, 9, 3}});
  add_phase(0, 0, false, 100, 5);
  writer().append(std::vector<CounterSampleRow>{{1, 0, 0, 80}, {1, 0, 5, 2}, {1, 0, 9, 90}});
  add_phase(0, 0, true, 100, 5);
  const JobSummary& gpt = summary().arms[0].jobs[0];
  const auto& together = gpt.together.value().counters;
  EXPECT_EQ(together.at("bytes_out").count, 30);
  EXPECT_FALSE(together.at("bytes_out").shared);
  EXPECT_TRUE(together.at("tcp_retransmits").shared);
  EXPECT_EQ(gpt.alone.value().counters.at("bytes_out").count, std::nullopt);
  EXPECT_THAT(gpt.alone.value().counters.at("bytes_out").absent_because, HasSubstr("reset"));
}

TEST_F(InventedRun, PayloadThatTheNicDidNotCountIsAFinding) {
  for (const int phase : {0, 1}) {
    writer().append(std::vector<FlowRow>{{phase, 0, 0, 1, 1000}});
    writer().append(
        std::vector<CounterSampleRow>{{phase, 0, 0, 0}, {phase, 0, 9, phase == 0 ? 5100 : 70}});
    add_phase(0, phase, true, 100, 5);
    EXPECT_EQ(count_of(summary(), codes::payload_bypassed_nic), phase == 1 ? 1 : 0);
  }
  const Summary& result = summary();
  ASSERT_EQ(count_of(result, codes::payload_bypassed_nic), 1);
  const Finding& bypassed =
      *std::ranges::find(result.findings, codes::payload_bypassed_nic, &Finding::code);
  EXPECT_THAT(bypassed.subjects, ElementsAre(Subject::of_nic("a/eth0", "a")));
  EXPECT_THAT(bypassed.summary, HasSubstr(fmt::format("counted {} of a payload of {}",
                                                      format_size(70), format_size(5000))));
  EXPECT_DOUBLE_EQ(bypassed.evidence.at("a/eth0"), 70.0 / 5000);
}

struct PayloadCase {
  std::string_view name;
  std::map<std::string, std::int64_t> counts;  ///< against a payload of 500,000 bytes
  FindingCode finding;
  std::string transport = "ucx";
  bool has_flows = true;
};

class PayloadOnAnRdmaNic : public InventedRun, public testing::WithParamInterface<PayloadCase> {};

TEST_P(PayloadOnAnRdmaNic, IsJudgedByAllItsCounters) {
  header.ranks[0].rdma_device = "rdma0";
  header.jobs[0].transport = GetParam().transport;
  header.counters.clear();
  std::vector<CounterSampleRow> samples;
  for (const auto& [meaning, count] : GetParam().counts) {
    const auto row = static_cast<int>(header.counters.size());
    samples.insert(samples.end(), {{0, row, 0, 0}, {0, row, 9, count}});
    header.counters.push_back({"a", "eth0", meaning});
  }
  if (GetParam().has_flows) writer().append(std::vector<FlowRow>{{0, 0, 0, 1, 100'000}});
  writer().append(samples);
  add_phase(0, 0, true, 100, 5);
  std::string found;
  for (const Finding& finding : summary().findings)
    if (finding.code.name().starts_with("payload-")) found += finding.code.name();
  EXPECT_EQ(found, GetParam().finding.name());
}

INSTANTIATE_TEST_SUITE_P(
    All, PayloadOnAnRdmaNic,
    testing::Values(
        PayloadCase{"rdma", {{"bytes_out", 0}, {"rdma_bytes_out", 510'000}}, {}},
        PayloadCase{"packets", {{"bytes_out", 0}, {"rdma_packets_out", 125}}, {}},
        PayloadCase{"wire", {{"bytes_out", 0}, {"wire_bytes_out", 530'000}}, {}},
        PayloadCase{"few_packets",
                    {{"bytes_out", 0}, {"rdma_packets_out", 9}},
                    codes::payload_bypassed_nic},
        PayloadCase{"idle_wire", {{"wire_bytes_out", 900}}, codes::payload_bypassed_nic},
        PayloadCase{
            "fell_back", {{"bytes_out", 520'000}, {"rdma_bytes_out", 0}}, codes::payload_not_rdma},
        PayloadCase{"tcp", {{"bytes_out", 520'000}, {"rdma_bytes_out", 0}}, {}, "tcp"},
        PayloadCase{"uncounted", {{"bytes_out", 0}}, codes::payload_unconfirmed},
        PayloadCase{"library", {{"rdma_bytes_out", 5'000'000}}, {}, "mpi", false},
        PayloadCase{"library_elsewhere",
                    {{"rdma_bytes_out", 900}},
                    codes::payload_bypassed_nic,
                    "mpi",
                    false}),
    [](const auto& given) { return std::string(given.param.name); });

TEST_F(InventedRun, BytesInsideHostsAreApartFromTheNics) {
  header.jobs[0].ranks = "0-3";
  for (const int phase : {0, 1}) {
    writer().append(std::vector<PhaseRow>{{0, phase, "", 0}});
    writer().append(std::vector<WindowRow>{{phase, 0}});
    writer().append(
        std::vector<FlowRow>{{phase, 0, 0, 1, 100},
                             {phase, 0, 0, 3, 20},
                             {phase, 0, 1, 3, 3},
                             {.phase = phase, .source = 2, .bytes = 4000, .through_nic = true}});
    writer().commit_phase();
  }
  const JobTraffic& traffic = *summary().arms[0].jobs[0].traffic;
  EXPECT_EQ(traffic.nic_bytes, 4120);
  EXPECT_EQ(traffic.in_host_bytes, 3);
  EXPECT_EQ(traffic.nics_loaded, 2);
  EXPECT_EQ(traffic.nics, 4);
}

TEST_F(InventedRun, EachJobGetsItsOwnNicsPausesAndAllTheSwitches) {
  header.counters = {
      {.host = "a", .nic = "eth0", .meaning = "pauses", .priority = 3},
      {.host = "b", .nic = "eth0", .meaning = "pauses", .priority = 3},
      {.host = "a", .nic = "eth0", .meaning = "pauses", .priority = 4},
      {.host = "a", .nic = "eth1", .meaning = "pauses", .priority = 3},
      {.host = "leaf", .nic = "1", .meaning = "depth", .on_switch = true, .gauge = true},
      {.host = "leaf", .nic = "2", .meaning = "depth", .on_switch = true, .gauge = true}};
  for (int row = 0; row < 6; ++row)
    writer().append(std::vector<CounterSampleRow>{{0, row, 0, 0}, {0, row, 9, 1 << row}});
  add_phase(0, 0, false, 100, 5);
  const ArmSummary& arm = summary().arms[0];
  const auto& gpt = arm.jobs[0].together.value().counters;
  EXPECT_EQ(gpt.at("pauses").count, 7);
  EXPECT_EQ(gpt.at("pauses").most_at, "a/eth0");
  EXPECT_EQ(gpt.at("pauses.prio3").count, 3);
  EXPECT_EQ(arm.jobs[1].together.value().counters.at("pauses").count, 8);
  EXPECT_EQ(gpt.at("depth").count, 32);
  EXPECT_TRUE(gpt.at("depth").shared);
}

TEST_F(InventedRun, ABandwidthAboveTheLinkRateIsAFinding) {
  header.about = {{"link_rate_bps", "200000000"}};
  add_phase(0, 0, true, 91, 5);
  EXPECT_EQ(count_of(summary(), codes::above_line_rate), 0);
  add_phase(1, 0, true, 85, 5);
  const Summary& result = summary();
  ASSERT_EQ(count_of(result, codes::above_line_rate), 1);
  EXPECT_THAT(std::ranges::find(result.findings, codes::above_line_rate, &Finding::code)->summary,
              AllOf(HasSubstr(format_rate({16e6 / 0.075})), HasSubstr(format_rate({200e6}))));
}

}  // namespace
}  // namespace crosstalk
