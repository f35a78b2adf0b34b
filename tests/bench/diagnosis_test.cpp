#include "bench/watch/diagnosis.hpp"

#include <set>
#include "bench/drop_alarm.hpp"
#include "bench/paths/collision_search.hpp"
#include "bench/wire.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

using Answer = RankState::Answer;

/// A ring of four in which each rank waits for the one before, and has sent all that it could.
class StuckRing : public testing::Test {
 protected:
  StuckRing() {
    for (int rank = 0; rank < 4; ++rank)
      states.push_back({.uses_nic = true,
                        .waited_s = 31,
                        .is_overdue = true,
                        .counts = {{(rank + 3) % 4, false, 7, true}, {(rank + 1) % 4, true, 7}}});
  }

  std::string cause() {
    for (RankState& state : states)
      if (state.answer == Answer::given) state = from_wire<RankState>(to_wire(state)).value();
    const RankNames names{[](int rank) { return fmt::format("rank {}", rank); },
                          [](int) { return ""; }};
    return diagnose(states, names, std::chrono::seconds(30)).value_or("(goes on)");
  }

  std::vector<RankState> states;
};

TEST_F(StuckRing, MayOnlyBeStarved) { EXPECT_EQ(cause(), "(goes on)"); }

TEST_F(StuckRing, TellsStoppedDeadAndCutOffApart) {
  for (const auto& [answer, words] : {std::pair{Answer::withheld, "rank 2 is stopped"},
                                      {Answer::refused, "rank 2 is dead"},
                                      {Answer::unreachable, "rank 2 is out of reach"}}) {
    states[2] = {answer};
    EXPECT_THAT(cause(), testing::StartsWith(words));
  }
  states[2] = {.uses_nic = true, .nic_fault = "down", .nic_fault_s = 30};
  EXPECT_THAT(cause(), testing::StartsWith("the link of rank 2 is down"));
}

TEST_F(StuckRing, BlamesTheOneMessageThatWasSentAndDidNotCome) {
  states[1].counts[1].count = 8;
  states[3].failure = "it waited";
  EXPECT_THAT(cause(), testing::StartsWith("what rank 1 sent has not reached rank 2;"));
}

TEST_F(StuckRing, BlamesMpiWhereAllWaitAndNoneTransfers) {
  for (RankState& state : states) state = {.waited_s = 31, .is_overdue = true};
  EXPECT_THAT(cause(), HasSubstr("--control-nic"));
}

TEST(DropAlarm, SpeaksOnceWhenADropPersistsAndNotForADip) {
  DropAlarm alarm;
  std::vector<bool> alarms;
  for (const double bandwidth : {10, 10, 10, 5, 5, 10, 5, 5, 5, 5})
    alarms.push_back(alarm.add(bandwidth).has_value());
  EXPECT_THAT(alarms,
              ElementsAre(false, false, false, false, false, false, false, false, true, false));
}

/// Four pairs over four links. A NIC that ignores its draws hashes anew at each connection.
SearchResult search(Paths policy, bool obeys, std::set<std::uint64_t>& used) {
  std::vector<SearchedPair> pairs;
  for (const int source : {0, 1, 2, 3}) pairs.push_back({source, source + 4, 1, policy});
  int connections = 0;
  const auto measure = [&](const Draws& draws) {
    std::multiset<std::uint64_t> links;
    std::vector<std::uint64_t> own;
    for (const SearchedPair& pair : pairs) {
      const FlowKey key{pair.source, pair.destination, 0};
      links.insert(own.emplace_back(
          flow_seed(Seed(obeys ? 1 : ++connections), key, draws.contains(key) ? draws.at(key) : 0)
              .below(4)));
    }
    used = {links.begin(), links.end()};
    std::vector<double> rates(own.size());
    std::ranges::transform(own, rates.begin(), [&](std::uint64_t link) {
      return 1 / static_cast<double>(links.count(link));
    });
    return rates;
  };
  SearchResult result = search_by_measurement(pairs, Seed(), measure);
  measure(result.draws);
  return result;
}

TEST(CollisionSearch, FindsDisjointAndCollidingDrawsAndSeesWhenTheyDoNotLast) {
  std::set<std::uint64_t> used;
  EXPECT_TRUE(search(Paths::disjoint, true, used).is_repeatable);
  EXPECT_EQ(used.size(), 4);
  EXPECT_TRUE(search(Paths::collide, true, used).is_repeatable);
  EXPECT_EQ(used.size(), 1);
  EXPECT_FALSE(search(Paths::collide, false, used).is_repeatable);
}

}  // namespace
}  // namespace crosstalk
