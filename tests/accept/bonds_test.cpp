#include "accept/ledger.hpp"
#include "accept/stages/stages.hpp"
#include "core/text.hpp"
#include "support/helpers.hpp"
#include "support/simulated_cluster.hpp"

namespace crosstalk {
namespace {

constexpr const char* bonded_hosts = "dual-plane:hosts=12,nics=2,leaves=12,spines=2,rate=200Gbps";

/// With no fabric file and no traces, so that only the members' counters tell the cables apart.
Verdict accept_bonds(const std::string& fabric, SimulationOptions options) {
  options.answers_traces = false;
  SimulatedCluster cluster(fabric, std::move(options));
  cluster.hide_fabric_file();
  cluster.view.link_rate = Rate{400e9};
  return cluster.accept();
}

std::vector<std::string> faulty_parts(const Verdict& verdict) {
  std::vector<std::string> parts;
  for (const Finding& finding : verdict.findings)
    if (finding.severity == Severity::error)
      parts.push_back(
          fmt::format("{} {}", finding.code.name(), join(names_of(finding.subjects), " ")));
  return parts;
}

std::string member_link(const std::string& fabric, int nic, int member) {
  const SimulatedCluster cluster(fabric);
  return cluster.view.fabric->link_name(Adjacency(*cluster.view.fabric).all(nic)[member].link);
}

TEST(Bonds, HealthyOnesPassAtTheRateOfOneCable) {
  for (int seed = 0; seed < 4; ++seed) {
    const Verdict verdict = accept_bonds(bonded_hosts, {.seed = Seed(seed)});
    EXPECT_THAT(faulty_parts(verdict), ElementsAre()) << seed;
    EXPECT_THAT(verdict.untested, testing::Each(testing::Not(HasSubstr("member"))));
    for (const PairRow& row : verdict.pairs)
      ASSERT_TRUE(!row.rate_bps || row.line_rate_bps == 200e9);
  }
}

TEST(Bonds, EachMemberCountsAsOneCoveredLink) {
  for (const bool has_file : {true, false}) {
    SimulatedCluster cluster("dual-plane:hosts=4,nics=1,rate=200Gbps");
    if (!has_file) cluster.hide_fabric_file();
    const Verdict verdict = cluster.accept();
    EXPECT_EQ(verdict.links, 8) << has_file;
    EXPECT_EQ(verdict.links_covered, 8) << has_file;
  }
}

TEST(Bonds, ASlowMemberIsNamedWhereverItIs) {
  for (int nic = 0; nic < 24; nic += 5) {
    const int member = nic / 2 % 2;
    const Verdict verdict = accept_bonds(
        bonded_hosts,
        {.faults = {"slow:" + member_link(bonded_hosts, nic, member) + "=80%"}, .seed = Seed(nic)});
    EXPECT_THAT(faulty_parts(verdict),
                ElementsAre(fmt::format("slow-link h{}/eth{}", nic / 2, member)));
  }
}

TEST(Bonds, ASlowUplinkIsBlamedOnNoMember) {
  SimulatedCluster cluster(
      "dual-plane:hosts=9,nics=1,leaves=6,spines=1,rate=200Gbps,uplink=200Gbps",
      {.faults = {"slow:leaf0-spine0=50%"}});
  const Verdict verdict = cluster.accept();
  EXPECT_THAT(faulty_parts(verdict), ElementsAre("slow-link leaf0-spine0"));
  EXPECT_THAT(verdict.hosts_to_drain(), ElementsAre());
}

TEST(Bonds, TwoCablesThatOnlyMeetEachOtherAreNamedTogether) {
  const Verdict verdict =
      accept_bonds("dual-plane:hosts=2,nics=1,rate=200Gbps", {.faults = {"slow:h1-leaf1=50%"}});
  EXPECT_THAT(faulty_parts(verdict), ElementsAre("slow-link h0/eth1 h1/eth1"));
}

TEST(Bonds, AMemberThatIsUpAndCarriesNothingIsNamed) {
  const std::string link = member_link(bonded_hosts, 7, 1);
  const Verdict verdict =
      accept_bonds(bonded_hosts, {.faults = {"down:" + link}, .idle_members = {link}});
  EXPECT_THAT(faulty_parts(verdict), ElementsAre("link-down h3/eth1"));
}

TEST(Bonds, AHashThatLeavesMembersIdleEverywhereDrainsNoHost) {
  const Verdict verdict = accept_bonds(bonded_hosts, {.bonds_hash_ports = false});
  EXPECT_THAT(faulty_parts(verdict), ElementsAre("fabric-wide "));
  EXPECT_THAT(verdict.hosts_to_drain(), ElementsAre());
}

TEST(BondsAtFullSize, OneSlowMemberAmong8192IsNamed) {
  const char* const fabric = "dual-plane:hosts=512,nics=8,leaves=128,spines=64,rate=200Gbps";
  SimulatedCluster cluster(fabric, {.faults = {"slow:" + member_link(fabric, 2403, 1) + "=50%"}});
  const AcceptContext context(cluster.view, read_accept_settings(cluster.view, {}));
  StageResult all;
  for (Stage* stage : {check_hosts, find_slow_hosts, test_reach, test_bonds})
    all.add(stage({context, all, cluster}));
  const Verdict verdict = verdict_of(context, all);
  EXPECT_THAT(faulty_parts(verdict), ElementsAre("slow-link h300/eth1"));
  std::set<int> rounds;
  for (const PairRow& row : verdict.pairs)
    if (row.test == "bond") rounds.insert(row.round);
  EXPECT_LT(rounds.size(), 100);
}

}  // namespace
}  // namespace crosstalk
