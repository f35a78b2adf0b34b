#include "accept/verdicts.hpp"
#include "analysis/compare/link_history.hpp"
#include "analysis/reports/verdict/recorded_verdict.hpp"
#include "analysis/reports/verdict/tickets.hpp"

namespace crosstalk {
namespace {

constexpr const char* eight_hosts = "fat-tree:hosts=8,leaves=4,spines=2,rate=400Gbps";

RecordHeader record_with(std::vector<std::string> faults, const std::string& firmware = "1") {
  SimulatedCluster cluster(eight_hosts, {.faults = std::move(faults)});
  RecordHeader header{.ranks = cluster.view.rank_rows};
  for (RankRow& rank : header.ranks) rank.firmware = rank.host == "h2" ? firmware : "1";
  record_verdict(header, cluster.accept({}, {.only = {"bandwidth"}}));
  return header;
}

TEST(AcceptParts, AnAbsentHostIsCountedAndFailsOnlyWhereItIsExpected) {
  SimulatedCluster cluster(eight_hosts);
  cluster.leave_out_last_host();
  const Verdict verdict = cluster.accept();
  EXPECT_EQ(
      verdict.sentence(),
      "PASS: 7 of 8 hosts, 7 of 8 NICs, 15 of 16 links healthy; 1 host, 1 NIC, 1 link untested.");
  EXPECT_THAT(verdict.hosts_missing(), ElementsAre("h7"));
  EXPECT_THAT(errors_in(cluster.accept({}, {.expects_all = true})), ElementsAre("host-missing h7"));
  EXPECT_THAT(errors_in(cluster.accept({}, {.expected_hosts = {"h0", "H1.example.org", "other"}})),
              ElementsAre("host-missing other"));
}

TEST(AcceptParts, ADeadLeafIsOneFindingAndOneTicketAndDrainsNoHost) {
  const Verdict verdict = SimulatedCluster(eight_hosts, {.faults = {"down:leaf1"}}).accept();
  EXPECT_THAT(errors_in(verdict), ElementsAre("switch-down leaf1"));
  EXPECT_THAT(verdict.hosts_to_drain(), IsEmpty());
  EXPECT_THAT(tickets_of(verdict).at(0).ends, ElementsAre(PortName{"leaf1"}));
  EXPECT_EQ(PartFinder(verdict.parts).find(Subject::of_link("leaf1-spine0"))->reason,
            "leaf1 is down");
}

TEST(AcceptParts, AllThatIsWrongWithACableSharesATicket) {
  SimulatedCluster cluster(eight_hosts, {.faults = {"slow:h3-leaf1=50%"}, .noise = 0});
  cluster.counted[3]["errors_in"] = 7;
  const std::vector<Ticket> tickets = tickets_of(cluster.accept());
  ASSERT_EQ(tickets.size(), 1);
  EXPECT_THAT(tickets[0].ends, ElementsAre(PortName{"h3", "mlx5_0"}, PortName{"leaf1"}));
  EXPECT_NEAR(tickets[0].measured_bps.value(), 196e9, 1);
  EXPECT_NEAR(tickets[0].expected_bps.value(), 392e9, 1);
  EXPECT_THAT(tickets[0].summary, HasSubstr("errors_in grew by 7"));
}

TEST(AcceptStages, ThoseLeftOutAreNamedAndOneWithNothingToTestFails) {
  SimulatedCluster cluster(eight_hosts, {.faults = {"slow:h3-leaf1=50%"}});
  const Verdict pinged = cluster.accept({}, {.only = {"reach"}});
  EXPECT_THAT(pinged.sentence(), AllOf(HasSubstr("PASS"), HasSubstr("0 of 16 links healthy")));
  EXPECT_THAT(pinged.untested, Contains(HasSubstr("bandwidth, uplinks")));
  EXPECT_THAT(errors_in(cluster.accept({}, {.skipped = {"wiring", "gpu"}})),
              ElementsAre("slow-link h3-leaf1"));
  EXPECT_TRUE(cluster.accept({}, {.skipped = {"bandwidth", "nccl"}}).passed());
  cluster.view.all_ranks_have_gpus = false;
  EXPECT_THAT(errors_in(cluster.accept({}, {.only = {"nccl"}})), ElementsAre("untested "));
  EXPECT_THAT(refusal([&] { cluster.accept({}, {.skipped = {"reach"}}); }),
              HasSubstr("needs reach"));
  EXPECT_THAT(refusal([&] { cluster.accept({}, {.only = {"bandwith"}}); }), HasSubstr("bandwidth"));
}

TEST(AcceptStages, AQuickOneFindsASlowNicOfOneHostAndNeverPassesOnNothing) {
  SimulatedCluster cluster("rail-optimized:hosts=1,nics=8,spines=2,rate=400Gbps",
                           {.faults = {"slow:h0/3-leaf3=50%"}});
  const Verdict verdict = cluster.accept({}, {.is_quick = true});
  EXPECT_THAT(verdict.hosts_to_drain(), ElementsAre("h0"));
  EXPECT_LT(verdict.seconds, 3);
  EXPECT_THAT(errors_in(SimulatedCluster("fat-tree:hosts=1,leaves=1,rate=400Gbps")
                            .accept({}, {.is_quick = true})),
              ElementsAre("untested "));
}

TEST(AcceptStages, ASoakKeepsWhatFailedOnceAndOnlyItsLastPairs) {
  SimulatedCluster cluster(eight_hosts);
  const Verdict once = cluster.accept({}, {.is_quick = true});
  cluster.counted[3]["errors_in"] = 7;
  const Verdict soaked = cluster.accept({}, {.soak = std::chrono::seconds(30), .is_quick = true});
  EXPECT_THAT(errors_in(soaked), ElementsAre("link-errors h3-leaf1"));
  EXPECT_EQ(soaked.findings[0].evidence.at("passes_failed"), 1);
  EXPECT_GT(soaked.findings[0].evidence.at("passes"), 10);
  EXPECT_EQ(soaked.pairs.size(), once.pairs.size());
  EXPECT_EQ(tally_parts(soaked.parts, TestedPart::Kind::link).faulty, 1);
}

TEST(AcceptHistory, LinksAreComparedOneByOneAndAFailedRunIsNoBaseline) {
  const RecordHeader first =
      record_with({"slow:h0-leaf0=50%", "slow:h2-leaf1=70%", "slow:h4-leaf2=50%"});
  const RecordHeader second = record_with({});
  const RecordHeader third =
      record_with({"slow:h2-leaf1=30%", "slow:h4-leaf2=70%", "down:h6-leaf3"}, "2");
  const LinkHistory history = link_history({&first, &second, &third}).value();
  std::vector<std::string> changes;
  for (const LinkHistory::Link& link : history.links)
    if (link.change != LinkHistory::Change::same)
      changes.push_back(name_of(link.change) + ' ' + link.name);
  EXPECT_THAT(changes, ElementsAre("new-fault h6-leaf3", "worse h2-leaf1", "fixed h0-leaf0",
                                   "better h4-leaf2"));
  EXPECT_FALSE(history.links[0].rates_bps[2]);
  ASSERT_EQ(history.firmware.size(), 1);
  EXPECT_THAT(history.firmware[0].nics, ElementsAre("h2 mlx5_0"));
  EXPECT_THAT(history.firmware[0].versions, ElementsAre("1", "1", "2"));

  EXPECT_THAT(refusal([&] { Limits().take_baseline(first); }), HasSubstr("did not pass"));
  EXPECT_EQ(refusal([&] { Limits().take_baseline(second); }), "(accepted)");
}

}  // namespace
}  // namespace crosstalk
