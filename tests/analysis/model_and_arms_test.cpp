#include "analysis/stats/summary.hpp"
#include "record/writer.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

/// A ring of four on 80 Mb/s links, whose flows are 1 MB each, beside a background job. The second
/// arm has disjoint paths.
class RingInTwoArms : public testing::Test {
 protected:
  RingInTwoArms() {
    header.about = {{"link_rate_bps", "80000000"}};
    for (int rank = 0; rank < 6; ++rank)
      header.ranks.push_back({fmt::format("h{}", rank), "eth0", "", true});
    header.arms = {{"paths=hash"}, {"paths=disjoint"}};
    for (const int arm : {0, 1}) {
      const char* paths = arm == 0 ? "hash" : "disjoint";
      header.jobs.push_back({.arm = arm,
                             .name = "ring",
                             .pattern = "ring-allreduce",
                             .ranks = "0-3",
                             .paths = paths});
      header.jobs.push_back(
          {.arm = arm, .name = "noise", .ranks = "4-5", .background = true, .paths = paths});
    }
  }

  void add_phase(int arm, bool alone, std::int64_t time_ms, int trial = 0) {
    if (!writer_) writer_.emplace(folder_ / "run.h5", header, Existing::keep);
    const int ring = 2 * arm;
    PhaseRow row = phase;
    std::tie(row.arm, row.trial, row.job) =
        std::tuple(arm, trial, alone ? std::optional(ring) : std::nullopt);
    writer_->append(std::vector{row});
    for (int rank = 0; rank < (alone ? 4 : 6); ++rank) {
      const int job = rank < 4 ? ring : ring + 1;
      if (rank % 4 == 0) writer_->append(std::vector<WindowRow>{{phases_, job, 0, 1}});
      writer_->append(
          std::vector<IterationRow>{{phases_, job, rank, true, 0, 0, time_ms * 1'000'000}});
      writer_->append(std::vector<FlowRow>{{phases_, job, rank, rank ^ 1, 1'000'000}});
      writer_->append(std::vector<SendingRow>{{phases_, job, rank, sending.at(rank)}});
      writer_->append(std::vector<PathRow>{{phases_, job, rank, rank ^ 1, 0, 1'000'000, "traced",
                                            links.at(rank), std::nullopt, false}});
    }
    writer_->commit_phase();
    ++phases_;
  }

  std::optional<Finding> found(FindingCode code) {
    const Measurements run = read_measurements(RecordReader(folder_ / "run.h5"));
    for (const Finding& finding : summarize(run).findings)
      if (finding.code == code) return finding;
    return std::nullopt;
  }

  RecordHeader header;
  PhaseRow phase;
  std::array<std::string, 6> links{"a up", "b up", "c up", "d up", "a up", "a up"};
  std::array<double, 6> sending{0.3, 0.3, 0.9, 0.3, 0.5, 0.5};

 private:
  ScratchFolder folder_;
  std::optional<RecordWriter> writer_;
  int phases_ = 0;
};

TEST_F(RingInTwoArms, OneTrialOnPathsOfItsOwnShowsASlowRank) {
  header.jobs[0].expected_alone_s = 0.13;
  add_phase(0, true, 200);
  EXPECT_THAT(found(codes::straggler).value().subjects, ElementsAre(Subject::of_host("h2")));
  EXPECT_NEAR(found(codes::below_expected).value().evidence.at("over_expected"), 200.0 / 130, 1e-9);
  EXPECT_FALSE(found(codes::model_mismatch));
}

TEST_F(RingInTwoArms, OneTrialsCollisionIsNoFault) {
  header.jobs[0].expected_alone_s = 0.13;
  links[3] = links[2];
  add_phase(0, true, 200);
  for (const FindingCode code : {codes::straggler, codes::below_expected, codes::model_mismatch})
    EXPECT_FALSE(found(code)) << code.name();
}

TEST_F(RingInTwoArms, AModelThatMissesIsReported) {
  header.jobs[0].expected_together_s = 0.722;
  header.jobs[2].expected_together_s = 0.5;
  for (const int trial : {0, 1, 2}) add_phase(1, false, 435 + trial, trial);
  EXPECT_FALSE(found(codes::model_mismatch));
  for (const int trial : {0, 1, 2}) add_phase(0, false, 435 + trial, trial);
  EXPECT_NEAR(found(codes::model_mismatch).value().evidence.at("error"), 722.0 / 436 - 1, 1e-9);
}

TEST_F(RingInTwoArms, AGainIsGivenAsTheSettingsOfARealJob) {
  header.jobs[2].flows = 4;
  header.jobs[2].qps = 2;
  header.jobs[3].traffic_class = 106;
  header.jobs[3].ranks = "5,4";
  add_phase(0, false, 300);
  add_phase(1, false, 100);
  const Finding cure = found(codes::cure).value();
  EXPECT_NEAR(cure.evidence.at("gain"), 2, 1e-9);
  EXPECT_THAT(cure.summary, HasSubstr("from too few trials for an interval"));
  for (const char* part :
       {"of ring, set NCCL_IB_QPS_PER_CONNECTION=8 ", "of noise, set NCCL_IB_TC=106.",
        "--distribution=arbitrary", "No NCCL variable or Slurm option gives these paths"})
    EXPECT_THAT(cure.advice, HasSubstr(part));
}

TEST_F(RingInTwoArms, AGainThatMayBeChanceIsNoCure) {
  for (const auto& [trial, time_ms] : {std::pair{0, 100}, {1, 400}, {2, 110}}) {
    add_phase(0, false, time_ms, trial);
    add_phase(1, false, 105, trial);
  }
  EXPECT_FALSE(found(codes::cure));
}

TEST_F(RingInTwoArms, AnArmThatCuresTheSlowdownIsTheAdvice) {
  add_phase(0, true, 100);
  add_phase(0, false, 300);
  EXPECT_THAT(found(codes::shared_link).value().summary, HasSubstr("no path was free"));
  add_phase(1, true, 100);
  add_phase(1, false, 101);
  const Finding shared = found(codes::shared_link).value();
  EXPECT_THAT(shared.summary, testing::Not(HasSubstr("no path was free")));
  EXPECT_THAT(shared.advice, HasSubstr("with paths=disjoint it takes 101 ms together"));
}

TEST_F(RingInTwoArms, FlowsThatStillCollideOrWereNotTracedAreCounted) {
  phase = {.routed_flows = 512, .colliding_flows = 0, .untraced_flows = 0};
  add_phase(1, true, 100);
  EXPECT_FALSE(found(codes::collisions_remain) || found(codes::traces_unanswered));
  phase = {.routed_flows = 512, .colliding_flows = 6, .untraced_flows = 40};
  add_phase(1, true, 100, 1);
  EXPECT_THAT(found(codes::collisions_remain).value().summary,
              HasSubstr("1 trial, up to 6 of 512"));
  EXPECT_THAT(found(codes::traces_unanswered).value().summary, HasSubstr("up to 40 of 512"));
}

}  // namespace
}  // namespace crosstalk
