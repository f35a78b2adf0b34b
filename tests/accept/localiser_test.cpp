#include "accept/search/localiser.hpp"

#include <array>
#include <numeric>

#include "accept/search/pairings.hpp"
#include "core/random.hpp"
#include "core/text.hpp"
#include "support/helpers.hpp"
#include "topology/fabric_routes.hpp"
#include "topology/generators/generators.hpp"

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
            return_paths_.push_back(back[Seed(1).with(tests_.size()).below(back.size())]);
            tests_.push_back({std::move(path)});
          }
        }
  }

  /// Every `noisy`th reading is low for no reason.
  std::vector<std::string> blame(const std::set<int>& slow, int noisy = 1 << 30) {
    int readings = 0;
    rounds = 0;
    Localiser localiser(tests_, {}, [&](const std::vector<int>& round, bool) {
      std::set<LinkDirection> used;
      std::vector<TestOutcome> shares;
      for (const int test : round) {
        shares.push_back({++readings % noisy == 0 ? 0.6 : 0.99});
        for (const LinkDirection part : tests_[test].parts) {
          EXPECT_TRUE(used.insert(part).second) << "two tests of a round share a link";
          if (slow.contains(part.link())) shares.back().share = std::min(shares.back().share, 0.8);
        }
      }
      for (std::size_t i = 0; delays_acknowledgements && i < round.size(); ++i)
        for (const LinkDirection part : return_paths_[round[i]])
          if (slow.contains(part.link()) && used.contains(part))
            shares[i].share = std::min(shares[i].share, 0.85);
      ++rounds;
      return shares;
    });
    localiser.cover();
    covered = localiser.best_shares().size();
    std::vector<std::string> blamed;
    for (const auto& fault :
         localiser.find_faults({{{0, 0.9 * localiser.usual_shares()[0]}}}, true)) {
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
  std::vector<Path> return_paths_;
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

TEST(Localiser, CoversAThousandHostsInNoMoreRoundsThanASwitchHasPorts) {
  PaperFabric paper("fat-tree:hosts=1024,radix=16");
  paper.blame({});
  EXPECT_EQ(paper.covered, 2 * paper.fabric.links.size());
  EXPECT_LE(paper.rounds, 16);
}

/// Streams between `nics` NICs whose paths are not known. Two on one uplink halve each other.
std::vector<Localiser::Fault> faults_on_hidden_paths(int nics, int slow_nic, int slow_uplink) {
  std::vector<PathTest> tests;
  for (int nic = 0; nic < nics; ++nic)
    for (int step = 1; step <= 8; ++step)
      tests.push_back({.parts = {LinkDirection::up(nic), LinkDirection::down((nic + step) % nics)},
                       .may_collide = true});
  const auto uplink_of = [&](int test) { return static_cast<int>(Seed(test).below(nics)); };
  Localiser localiser(tests, {}, [&](const std::vector<int>& round, bool) {
    std::map<int, int> streams;
    for (const int test : round) ++streams[uplink_of(test)];
    std::vector<TestOutcome> shares;
    for (const int test : round) {
      const bool is_slow = uplink_of(test) == slow_uplink ||
                           tests[test].parts[0].link() == slow_nic ||
                           tests[test].parts[1].link() == slow_nic;
      shares.push_back({std::min(1.0 / streams[uplink_of(test)], is_slow ? 0.7 : 1)});
    }
    return shares;
  });
  localiser.cover();
  auto faults = localiser.find_faults({{{0, 0.9}}});
  EXPECT_TRUE(localiser.is_settled());
  return faults;
}

TEST(Localiser, FindsTheSlowCableAmongAThousandWhoseStreamsCollide) {
  const auto faults = faults_on_hidden_paths(1024, 77, -1);
  ASSERT_EQ(faults.size(), 1);
  EXPECT_THAT(faults[0].links, ElementsAre(77));
  EXPECT_TRUE(faults[0].is_confirmed && !faults[0].lies_beyond);
}

/// The usual share of two opposite streams, where one reading is off by a factor.
double usual_share_of(std::array<double, 2> shares, bool may_collide, int odd_reading,
                      double factor) {
  std::vector<PathTest> tests;
  for (const int nic : {0, 1})
    tests.push_back({.parts = {LinkDirection::up(nic), LinkDirection::down(1 - nic)},
                     .may_collide = may_collide});
  int readings = 0;
  Localiser localiser(tests, {}, [&](const std::vector<int>& round, bool) {
    std::vector<TestOutcome> outcomes(round.size());
    for (std::size_t i = 0; i < round.size(); ++i)
      outcomes[i].share = shares.at(round[i]) * (readings++ == odd_reading ? factor : 1);
    return outcomes;
  });
  localiser.cover();
  return localiser.usual_shares().at(0);
}

TEST(Localiser, OneReadingThatIsTooHighIsNoYardstick) {
  for (const bool may_collide : {false, true})
    for (int reading = 0; reading < 4; ++reading)
      EXPECT_EQ(usual_share_of({0.97, 0.97}, may_collide, reading, 1.17), 0.97) << reading;
}

TEST(Localiser, TheOnlyHealthyStreamIsTheYardstickThoughItsRepeatStalls) {
  for (const bool may_collide : {false, true})
    for (int reading = 2; reading < 5; ++reading)
      EXPECT_EQ(usual_share_of({0.97, 0.5}, may_collide, reading, 0.5), 0.97) << reading;
}

TEST(Localiser, BlamesNoHostCableForAnUplinkThatItCannotSee) {
  std::size_t found = 0;
  for (int uplink = 0; uplink < 16; ++uplink)
    for (const auto& fault : faults_on_hidden_paths(16, -1, uplink)) {
      EXPECT_TRUE(fault.lies_beyond);
      ++found;
    }
  EXPECT_GT(found, 0);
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

}  // namespace
}  // namespace crosstalk
