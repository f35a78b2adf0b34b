#include "accept/localiser.hpp"

#include <numeric>

#include "accept/pairings.hpp"
#include "accept/verdict_report.hpp"
#include "core/text.hpp"
#include "placement/fabric_routes.hpp"
#include "placement/generators.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

/// A fabric on paper, whose tests take the pace of their slowest link.
class PaperFabric {
 public:
  explicit PaperFabric(const std::string& shape) : fabric(generate_fabric(shape)) {
    std::vector<int> ranks(fabric.nic_count());
    std::iota(ranks.begin(), ranks.end(), 0);
    Routes routes(fabric);
    for (const Pairing& pairs : pairings_on_rails(ranks, locate_ranks(&fabric, ranks, ranks)))
      for (const auto& [one, other] : pairs)
        for (const auto& [from, to] : {std::pair{one, other}, {other, one}}) {
          const auto back = routes.paths(to, from, 64);
          for (auto& path : routes.paths(from, to, 64)) {
            ways_back_.push_back(back[Seed(1).with(tests_.size()).below(back.size())]);
            tests_.push_back({std::move(path)});
          }
        }
  }

  /// Every `noisy`th reading is low for no reason.
  std::vector<std::string> blame(const std::set<int>& slow, int noisy = 1 << 30) {
    int readings = 0;
    rounds = 0;
    Localiser localiser(tests_, {}, [&](const std::vector<int>& round, bool) {
      std::set<int> used;
      std::vector<double> shares;
      for (const int test : round) {
        shares.push_back(++readings % noisy == 0 ? 0.6 : 0.99);
        for (const int part : tests_[test].parts) {
          EXPECT_TRUE(used.insert(part).second) << "two tests of a round share a link";
          if (slow.contains(part / 2)) shares.back() = std::min(shares.back(), 0.8);
        }
      }
      for (std::size_t i = 0; delays_acknowledgements && i < round.size(); ++i)
        for (const int part : ways_back_[round[i]])
          if (slow.contains(part / 2) && used.contains(part)) shares[i] = std::min(shares[i], 0.85);
      ++rounds;
      return shares;
    });
    localiser.cover();
    covered = localiser.best_shares().size();
    std::vector<std::string> blamed;
    for (const auto& fault : localiser.find_faults({{0, 0.9 * localiser.usual_shares()[0]}})) {
      std::vector<std::string> names(fault.links.size());
      std::ranges::transform(fault.links, names.begin(),
                             [&](int link) { return fabric.link_name(link); });
      blamed.push_back(join(names, " or "));
    }
    return blamed;
  }

  Fabric fabric;
  /// A full link slows the streams whose acknowledgements queue there.
  bool delays_acknowledgements = false;
  int rounds = 0;
  std::size_t covered = 0;

 private:
  std::vector<PathTest> tests_;
  std::vector<std::vector<int>> ways_back_;
};

TEST(Localiser, NamesEverySlowLinkAndPairOfThemDespiteNoise) {
  PaperFabric paper("fat-tree:hosts=16,leaves=4,spines=4");
  EXPECT_THAT(paper.blame({}, 7), testing::IsEmpty());
  for (int link = 0; link < std::ssize(paper.fabric.links); ++link) {
    EXPECT_THAT(paper.blame({link}, 11), ElementsAre(paper.fabric.link_name(link)));
    for (int other = 0; other < link; ++other)
      EXPECT_THAT(paper.blame({link, other}),
                  testing::UnorderedElementsAre(paper.fabric.link_name(link),
                                                paper.fabric.link_name(other)));
  }
}

TEST(Localiser, BlamesNoPathForAcknowledgementsThatQueueOnASlowLink) {
  PaperFabric paper("fat-tree:hosts=16,leaves=4,spines=4");
  paper.delays_acknowledgements = true;
  for (int link = 0; link < std::ssize(paper.fabric.links); ++link)
    for (int other = 0; other <= link; ++other)
      EXPECT_THAT(paper.blame({link, other}),
                  testing::UnorderedElementsAreArray(
                      std::set{paper.fabric.link_name(link), paper.fabric.link_name(other)}));
}

TEST(Localiser, NamesBothOfTwoLinksThatNoPathTellsApart) {
  EXPECT_THAT(PaperFabric("fat-tree:hosts=8,leaves=2,spines=4").blame({9}),
              ElementsAre("leaf0-spine1 or leaf1-spine1"));
}

TEST(Localiser, CoversAThousandHostsInFewerRoundsThanASwitchHasPorts) {
  PaperFabric paper("fat-tree:hosts=1024,radix=16");
  paper.blame({});
  EXPECT_EQ(paper.covered, 2 * paper.fabric.links.size());
  EXPECT_LE(paper.rounds, 16);
}

TEST(Pairings, GiveEveryNicTwoPartnersInLogarithmicRoundsOrAllOfThem) {
  for (int count = 3; count < 40; ++count) {
    std::vector<int> ranks(count);
    std::iota(ranks.begin(), ranks.end(), 0);
    const auto locations = locate_ranks(nullptr, ranks, {});
    for (const bool all : {false, true}) {
      const auto rounds =
          all ? all_pairings(ranks, locations) : pairings_on_rails(ranks, locations);
      std::vector<std::set<int>> partners(count);
      for (const Pairing& pairs : rounds) {
        std::set<int> busy;
        for (const auto& [one, other] : pairs) {
          EXPECT_TRUE(busy.insert(one).second && busy.insert(other).second);
          partners[one].insert(other);
          partners[other].insert(one);
        }
      }
      for (const auto& own : partners) EXPECT_GE(std::ssize(own), all ? count - 1 : 2) << count;
      EXPECT_LE(std::ssize(rounds), all ? count : 6);
    }
  }
}

TEST(Verdict, ManyFailuresAtOnceDrainNobody) {
  Verdict verdict{.hosts = {"a"}, .host_of = {{"a", "a"}}};
  add_unless_widespread(verdict, std::vector<Finding>(6, {"slow-host", Severity::error, {"a"}}), 8,
                        "hosts are slow");
  ASSERT_EQ(verdict.findings.size(), 1);
  EXPECT_EQ(verdict.findings[0].code, "fabric-wide");
  EXPECT_FALSE(verdict.passed());
  EXPECT_THAT(verdict.hosts_to_drain(), testing::IsEmpty());
}

TEST(Verdict, NamesStayText) {
  const std::string name = "<b>\"\\";
  const Verdict verdict{.findings = {{"slow-host", Severity::error, {name}, name}},
                        .hosts = {name}};
  EXPECT_THAT(verdict_junit(verdict) + verdict_html(verdict, nullptr),
              testing::Not(HasSubstr("<b>")));
  EXPECT_THAT(verdict_prometheus(verdict), HasSubstr(R"(subject="<b>\"\\"})"));
}

}  // namespace
}  // namespace crosstalk
