#include "bench/watchdog/diagnosis.hpp"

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
      if (state.answer == Answer::given) state = from_wire<RankState>(to_wire(state));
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
                                      {Answer::unreachable, "rank 2 is unreachable"}}) {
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

TEST_F(StuckRing, ACallThatHasNotReturnedIsTheRoot) {
  states[2].stuck_call = "ibv_modify_qp on mlx5_0:1 for 61 s";
  EXPECT_THAT(cause(), HasSubstr("rank 2 has been stuck in ibv_modify_qp on mlx5_0:1"));
  states[2].waited_s = 0;
  EXPECT_TRUE(ranks_at_fault(states).empty()) << "a file system is no host's fault";
  states[2].is_stuck_in_driver = true;
  for (RankState& state : states) state.is_overdue = false;
  EXPECT_THAT(ranks_at_fault(states), ElementsAre(2));
}

}  // namespace
}  // namespace crosstalk
