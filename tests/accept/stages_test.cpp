#include "accept/verdicts.hpp"

namespace crosstalk {
namespace {

TEST(AcceptAtFullSize, OneSlowUplinkAmong4096NicsIsNamedAndNoHostIsDrained) {
  SimulatedCluster cluster("rail-optimized:hosts=512,nics=8,radix=64,rate=400Gbps",
                           {.faults = {"slow:leaf37-spine41=50%"}});
  const Verdict verdict = cluster.accept();
  EXPECT_THAT(errors_in(verdict), ElementsAre("slow-link leaf37-spine41"));
  EXPECT_THAT(verdict.hosts_to_drain(), IsEmpty());
  EXPECT_EQ(verdict.links, std::ssize(cluster.view.fabric->links));
  EXPECT_EQ(verdict.links_covered, verdict.links);
  EXPECT_THAT(verdict.untested,
              ElementsAre(HasSubstr("NCCL's speed"), HasSubstr("--switch-counters")));
  std::set<int> sent_from_gpu;
  for (const PairRow& row : verdict.pairs)
    if (row.test == "gpu") sent_from_gpu.insert(row.source);
  EXPECT_EQ(sent_from_gpu.size(), 4096);
  EXPECT_EQ(cluster.nccl_ranks.size(), 4096);
  EXPECT_EQ(cluster.collectives.value().arms.at(0).jobs.size(), 3);
  EXPECT_LT(cluster.network.rounds, 200);
  fmt::print("{} rounds, {} probes, {:.0f} s simulated\n", cluster.network.rounds,
             cluster.network.probes, verdict.seconds);
}

TEST(Accept, AHealthyClusterPassesWithEveryLinkCovered) {
  for (const char* fabric : {small_rails, "fat-tree:hosts=32,radix=8,rate=400Gbps",
                             "rail-only:hosts=8,nics=2,rate=400Gbps",
                             "fat-tree:hosts=12,leaves=3,spines=1,rate=100Gbps,uplink=400Gbps"}) {
    const Verdict verdict = SimulatedCluster(fabric).accept();
    EXPECT_THAT(errors_in(verdict), IsEmpty()) << fabric;
    EXPECT_GT(verdict.links, 0) << fabric;
    EXPECT_EQ(verdict.links_covered, verdict.links) << fabric;
  }
}

TEST(Accept, ASlowUplinkIsNeverBlamedOnGpus) {
  for (int seed = 0; seed < 4; ++seed) {
    const SimulationOptions options{.faults = {"slow:leaf1-spine2#0=50%"}, .seed = Seed(seed)};
    const Verdict traced = SimulatedCluster(small_rails, options).accept();
    EXPECT_THAT(errors_in(traced), ElementsAre("slow-link leaf1-spine2#0"));
    EXPECT_THAT(traced.hosts_to_drain(), IsEmpty());

    SimulationOptions silent = options;
    silent.answers_traces = false;
    SimulatedCluster blind(small_rails, silent);
    if (seed % 2 == 0) blind.hide_fabric_file();
    const Verdict guessed = blind.accept();
    EXPECT_FALSE(guessed.passed()) << seed;
    EXPECT_THAT(guessed.hosts_to_drain(), IsEmpty()) << guessed.sentence();
  }
}

TEST(Accept, ASlowGpuIsNamedBesideASlowUplink) {
  SimulatedCluster cluster(small_rails, {.faults = {"slow:leaf1-spine2#0=50%"}});
  cluster.slow_gpus[5 * 4 + 1] = 0.5;
  const Verdict verdict = cluster.accept();
  EXPECT_THAT(errors_in(verdict),
              testing::Each(testing::AnyOf("slow-link leaf1-spine2#0", "slow-gpu-path h5/1")));
  EXPECT_THAT(verdict.hosts_to_drain(), ElementsAre("h5"));
  EXPECT_EQ(cluster.nccl_ranks.size(), 60);
}

TEST(Accept, ASlowCableIsGivenWithItsPortsItsRatesAndACommand) {
  const Verdict verdict =
      SimulatedCluster(small_rails, {.faults = {"slow:h2/1-leaf1=86%"}, .noise = 0}).accept();
  EXPECT_THAT(errors_in(verdict), ElementsAre("slow-link h2/1-leaf1"));
  EXPECT_THAT(first_finding(verdict),
              AllOf(HasSubstr("h2 mlx5_1 <-> leaf1: 337 Gb/s, 86% of comparable links (392 Gb/s)"),
                    HasSubstr("mlxlink -d mlx5_1")));
  EXPECT_THAT(verdict.hosts_to_drain(), ElementsAre("h2"));
  EXPECT_THAT(verdict.untested, Contains(HasSubstr("GPU memory through h2 mlx5_1")));
}

TEST(Accept, SeveralFaultsAtOnceAreEachNamed) {
  SimulatedCluster cluster(small_rails, {.faults = {"down:h0/0-leaf0", "down:leaf2-spine1#1",
                                                    "slow-host:h9=25%", "swap:h4/0,h4/1"}});
  cluster.counted[12 * 4 + 3]["errors_in"] = 40;
  const Verdict verdict = cluster.accept();
  EXPECT_THAT(
      errors_in(verdict),
      UnorderedElementsAre("link-down h0/0-leaf0", "link-down leaf2-spine1#1", "slow-host h9",
                           "miswired h4/0", "miswired h4/1", "link-errors h12/3-leaf7"));
  EXPECT_THAT(verdict.hosts_to_drain(), ElementsAre("h0", "h4", "h9", "h12"));
}

TEST(Accept, AFailedProbeKeepsItsCauseAndIsNoRate) {
  const Verdict cut = SimulatedCluster(small_rails, {.black_holes = {"h3/2-leaf2"}}).accept();
  EXPECT_THAT(errors_in(cut), ElementsAre("unreachable h3/2"));
  EXPECT_THAT(first_finding(cut), HasSubstr("transport retry counter exceeded"));

  SimulatedCluster cluster(small_rails, {.faults = {"mtu:leaf1-spine2#0=1500"}});
  const Verdict verdict = cluster.accept();
  EXPECT_THAT(errors_in(verdict), ElementsAre("mtu-mismatch leaf1-spine2#0"));
  EXPECT_THAT(first_finding(verdict), HasSubstr("packets of 1024 bytes get through"));
  const auto failed =
      std::ranges::find_if(verdict.pairs, [](const PairRow& row) { return row.error.has_value(); });
  ASSERT_NE(failed, verdict.pairs.end());
  EXPECT_FALSE(failed->rate_bps);
  EXPECT_EQ(failed->error, "transport retry counter exceeded");
  EXPECT_FALSE(cluster.collectives) << "they would hang on that link";
}

TEST(Accept, PingsAloneNeverPass) {
  SimulationOptions options;
  for (int host = 0; host < 4; ++host)
    options.faults.push_back(fmt::format("mtu:h{}-leaf0=1500", host));
  SimulatedCluster cluster("fat-tree:hosts=4,leaves=1,rate=400Gbps", options);
  cluster.hide_fabric_file();
  cluster.view.link_rate.reset();
  cluster.view.all_ranks_have_gpus = false;
  EXPECT_THAT(errors_in(cluster.accept()), ElementsAre("fabric-wide "));
}

TEST(Accept, SpinesThatPassOnlyPingsFailWithoutAFabricFileToo) {
  SimulatedCluster cluster("fat-tree:hosts=8,leaves=2,spines=1,rate=400Gbps",
                           {.faults = {"mtu:leaf0-spine0=1500"}});
  cluster.hide_fabric_file();
  cluster.view.all_ranks_have_gpus = false;
  EXPECT_THAT(errors_in(cluster.accept()), ElementsAre("fabric-wide "));
}

TEST(Accept, EveryGpuIsTriedWhereTwoShareANic) {
  SimulatedCluster cluster("rail-optimized:hosts=4,nics=2,spines=2,rate=400Gbps");
  for (int rank = 1; rank < cluster.view.ranks(); rank += 2)
    cluster.view.nic_of_rank[rank] = rank - 1;
  cluster.gpu_refusals[3] = "Bad address";
  EXPECT_THAT(cluster.accept().hosts_to_drain(), ElementsAre("h1"));
}

TEST(Accept, AStallInTheFirstRoundsFromGpusFailsNothing) {
  for (const int stalled_rounds : {1, 2}) {
    SimulatedCluster cluster("rail-optimized:hosts=2,nics=2,spines=1,rate=400Gbps");
    for (int rank = 0; rank < cluster.view.ranks(); ++rank) cluster.slow_gpus[rank] = 0.5;
    int rounds = 0;
    cluster.network.on_streams = [&](const EntropyIndices&) {
      auto& limits = cluster.network.memory_limits;
      if (!limits.empty() && ++rounds > stalled_rounds) limits.clear();
    };
    EXPECT_THAT(errors_in(cluster.accept()), IsEmpty()) << stalled_rounds;
    EXPECT_GT(rounds, stalled_rounds);
  }
}

TEST(Accept, GpusThatAreAllSlowOrCannotBeRegisteredAreFound) {
  SimulatedCluster slow(small_rails);
  for (int rank = 0; rank < slow.view.ranks(); ++rank) slow.slow_gpus[rank] = 0.5;
  const Verdict verdict = slow.accept();
  EXPECT_THAT(errors_in(verdict), AllOf(testing::Not(IsEmpty()), testing::Each("fabric-wide ")));
  EXPECT_THAT(verdict.hosts_to_drain(), IsEmpty());

  SimulatedCluster refusing(small_rails);
  refusing.gpu_refusals[6] = "Bad address";
  const Verdict refused = refusing.accept();
  EXPECT_THAT(errors_in(refused), ElementsAre("cannot-run h1/2"));
  EXPECT_THAT(refused.untested, Contains(HasSubstr("bandwidth from GPU memory")));
}

TEST(Accept, NoBudgetThatCutsItShortPasses) {
  const double whole_s = SimulatedCluster(small_rails).accept().seconds;
  for (const double share : {0.001, 0.05, 0.2, 0.4, 0.6}) {
    const Verdict verdict =
        SimulatedCluster(small_rails)
            .accept({}, {.budget = scaled(std::chrono::seconds(1), share * whole_s)});
    EXPECT_THAT(errors_in(verdict), ElementsAre("budget-spent ")) << share;
    EXPECT_THAT(verdict.untested, Contains(HasSubstr("the collectives, because the budget")));
    EXPECT_FALSE(verdict.is_complete());
    EXPECT_THAT(verdict.sentence(), HasSubstr("these were not tested: "));
  }
}

TEST(Accept, ATransportThatCannotGiveUpOnAPeerIsRefused) {
  EXPECT_THAT(refusal([] { SimulatedCluster(small_rails).accept({"transport=shm"}); }),
              HasSubstr("shm cannot"));
}

TEST(Accept, AllPairsStreamsEveryPairInFewRounds) {
  SimulatedCluster cluster(small_rails, {.faults = {"slow:leaf1-spine2#0=50%"}});
  const Verdict verdict = cluster.accept({}, {.all_pairs = true});
  EXPECT_THAT(errors_in(verdict), ElementsAre("slow-link leaf1-spine2#0"));
  std::set<RankPair> streamed;
  for (const PairRow& row : verdict.pairs)
    if (row.test == "bandwidth") streamed.insert({row.source, row.destination});
  EXPECT_EQ(streamed.size(), 64 * 60);
  EXPECT_LT(cluster.network.rounds, 5 * 64);
}

}  // namespace

}  // namespace crosstalk
