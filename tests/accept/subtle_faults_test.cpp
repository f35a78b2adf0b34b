#include "accept/verdicts.hpp"
#include "support/fault_campaign.hpp"

namespace crosstalk {
namespace {

constexpr const char* four_leaves = "fat-tree:hosts=16,leaves=4,spines=4,rate=400Gbps";

Verdict accept_on_four_leaves(SimulationOptions options, const std::string& more = "") {
  SimulatedCluster cluster(four_leaves + more, std::move(options));
  cluster.view.all_ranks_have_gpus = false;
  return cluster.accept();
}

TEST(AcceptCampaign, EachKindOfFaultIsNamedExactlyOnTwoTiersAndOnThree) {
  for (const char* fabric : {small_rails, "rail-optimized:hosts=24,nics=2,radix=8,rate=400Gbps"})
    for (int kind = 0; kind < std::ssize(fault_kind_names); ++kind) {
      const CampaignScore score =
          accept_with_faults(fabric, {static_cast<InjectedKind>(kind)}, {.seed = Seed(kind)});
      EXPECT_EQ(score.named, 1) << score.faults.front() << ": " << score.verdict.sentence();
      EXPECT_THAT(score.false_errors, IsEmpty()) << score.faults.front();
      EXPECT_EQ(score.healthy_hosts_drained, 0) << score.faults.front();
    }
}

TEST(AcceptCampaignAtFullSize, AllKindsAtOnceAreNamed) {
  std::vector<InjectedKind> kinds;
  kinds.reserve(fault_kind_names.size());
  for (int kind = 0; kind < std::ssize(fault_kind_names); ++kind)
    kinds.push_back(static_cast<InjectedKind>(kind));
  const CampaignScore score =
      accept_with_faults("rail-optimized:hosts=512,nics=8,radix=32,rate=400Gbps", kinds, {});
  EXPECT_EQ(score.named, std::ssize(kinds)) << score.verdict.sentence();
  EXPECT_THAT(score.false_errors, IsEmpty());
}

TEST(AcceptCampaignAtFullSize, ALinkThatIsGoodForFourRoundsRunningIsStillNamed) {
  const CampaignScore score =
      accept_with_faults("rail-optimized:hosts=512,nics=8,radix=32,rate=400Gbps",
                         {InjectedKind::intermittent}, {.seed = Seed(599)});
  EXPECT_EQ(score.named, 1) << score.verdict.sentence();
}

TEST(AcceptCampaignAtFullSize, TwoIntermittentLinksDoNotHideEachOther) {
  using enum InjectedKind;
  const CampaignScore score =
      accept_with_faults("rail-optimized:hosts=512,nics=8,radix=32,rate=400Gbps",
                         {slow, lossy, intermittent, down, swapped, mtu, dead_switch, absent_host,
                          bad_gpu, intermittent},
                         {.seed = Seed(5)});
  EXPECT_EQ(score.named, 10) << score.verdict.sentence();
  EXPECT_THAT(score.false_errors, IsEmpty());
}

TEST(AcceptLoss, ALinkThatLosesTooLittleToSlowAStreamIsNamed) {
  const Verdict verdict =
      accept_on_four_leaves({.faults = {"loss:leaf1-spine2=0.001%"}, .packets_sent_again = 1});
  EXPECT_THAT(errors_in(verdict), ElementsAre("link-loss leaf1-spine2"));
  EXPECT_THAT(verdict.hosts_to_drain(), IsEmpty());
}

TEST(AcceptLoss, GoodRetestsDoNotClearALinkThatIsSlowRepeatedly) {
  for (int seed = 0; seed < 5; ++seed) {
    const Verdict verdict =
        accept_on_four_leaves({.intermittent = {{"leaf2-spine0", {0.5, 0.6}}}, .seed = Seed(seed)});
    EXPECT_THAT(errors_in(verdict), ElementsAre("link-intermittent leaf2-spine0")) << seed;
  }
}

TEST(AcceptLoss, StallsAtRandomAreBlamedOnNoLink) {
  for (int seed = 0; seed < 5; ++seed)
    EXPECT_THAT(errors_in(accept_on_four_leaves({.stall_chance = 0.05, .seed = Seed(seed)})),
                IsEmpty())
        << seed;
}

TEST(AcceptLoss, ANicsCountersAreHeldToItsTrafficAndItsPeers) {
  SimulatedCluster cluster(four_leaves);
  for (int rank = 0; rank < cluster.view.ranks(); ++rank)
    cluster.counted[rank]["ack_timeouts"] = 900;
  cluster.counted[1]["ack_timeouts"] = 20'000;
  cluster.counted[2]["discards_in"] = 5000;
  cluster.counted[3]["discards_in"] = 3;
  cluster.counted[4]["pause_storms"] = 1;
  cluster.counted[5]["fec_corrections"] = 400'000'000'000;
  cluster.counted[6]["fec_corrections"] = 400'000;
  EXPECT_THAT(errors_in(cluster.accept()),
              UnorderedElementsAre("link-loss h1-leaf0", "link-loss h2-leaf0",
                                   "pause-storm h4-leaf1", "link-errors h5-leaf1"));
}

TEST(AcceptLoss, APortThatDropsUnderIncastNamesItsSwitch) {
  const Verdict verdict = accept_on_four_leaves({.receivers_without_pfc = {9}});
  EXPECT_THAT(errors_in(verdict), ElementsAre("link-loss leaf2"));
  EXPECT_THAT(first_finding(verdict), HasSubstr("h9 mlx5_0"));
}

TEST(AcceptPaths, FlowsThatLeaveTheirPathsClaimNoUplinkAndBlameNothing) {
  for (int seed = 0; seed < 3; ++seed)
    for (const Verdict& verdict :
         {accept_on_four_leaves({.faults = {"ignore-flow-label"}, .seed = Seed(seed)}),
          accept_on_four_leaves({.routes_adaptively = true, .seed = Seed(seed)}),
          accept_on_four_leaves({.seed = Seed(seed)}, ",forwarding=adaptive")}) {
      EXPECT_THAT(errors_in(verdict), IsEmpty());
      EXPECT_THAT(findings_in(verdict, Severity::warning), ElementsAre("paths-unverified "));
      EXPECT_EQ(verdict.links_covered, 16);
      EXPECT_THAT(verdict.sentence(), HasSubstr("16 of 32 links healthy; 16 links untested"));
    }
}

TEST(AcceptPaths, UnderAdaptiveRoutingALeafsUplinksAreFilledAsAGroup) {
  const Verdict verdict =
      accept_on_four_leaves({.faults = {"slow:leaf1-spine2=25%"}, .routes_adaptively = true});
  EXPECT_THAT(errors_in(verdict), ElementsAre("slow-link leaf1-*"));
  EXPECT_THAT(verdict.hosts_to_drain(), IsEmpty());
}

TEST(AcceptCpu, StreamsThatShareTooFewCoresRunAgainAmongFewer) {
  SimulatedCluster cluster(four_leaves,
                           {.faults = {"slow:h5-leaf1=50%"}, .streams_at_full_speed = 4});
  cluster.view.all_ranks_have_gpus = false;
  for (RankRow& row : cluster.view.rank_rows) row.has_core = false;
  const Verdict verdict = cluster.accept();
  EXPECT_THAT(errors_in(verdict), ElementsAre("slow-link h5-leaf1"));
  EXPECT_THAT(findings_in(verdict, Severity::warning), ElementsAre("cpu-bound "));
}

TEST(AcceptCpu, WhereEvenOneStreamLacksACoreNoLinkIsJudged) {
  const Verdict verdict = accept_on_four_leaves({.streams_at_full_speed = 0.5});
  EXPECT_THAT(errors_in(verdict), ElementsAre("cpu-bound "));
  EXPECT_EQ(tally_parts(verdict.parts, TestedPart::Kind::link).untested, 32);
}

TEST(AcceptRates, TheUsualPairIsAHealthyOne) {
  SimulatedCluster cluster("fat-tree:hosts=4,leaves=1,rate=400Gbps",
                           {.faults = {"slow:h1-leaf0=50%"}});
  EXPECT_NEAR(cluster.accept().usual_rate_bps.value(), 390e9, 6e9);
}

TEST(AcceptNccl, AFallBackToSocketsFailsOnOneHostAndOnAll) {
  SimulatedCluster cluster(small_rails);
  cluster.hosts_on_sockets = {6};
  EXPECT_THAT(errors_in(cluster.accept()), ElementsAre("nccl-slow h6"));
  for (int host = 0; host < 16; ++host) cluster.hosts_on_sockets.insert(host);
  EXPECT_THAT(errors_in(cluster.accept({}, {.only = {"nccl"}})), ElementsAre("nccl-slow "));
  cluster.hosts_on_sockets.clear();
  EXPECT_THAT(errors_in(cluster.accept({"min_nccl_busbw=1500Gbps"}, {.only = {"nccl"}})),
              IsEmpty());
  EXPECT_THAT(errors_in(cluster.accept({"min_nccl_busbw=1700Gbps"}, {.only = {"nccl"}})),
              ElementsAre("nccl-slow "));
}

}  // namespace
}  // namespace crosstalk
