#include "bench/wire.hpp"

#include "bench/bootstrap/rank_state.hpp"
#include "core/checkup.hpp"
#include "record/counter_rows.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

TEST(Wire, AStateIsReadOnlyOnceAllOfItHasCome) {
  const std::string bytes = to_wire(RankState{.stage = "running", .counts = {{3, true, 7, true}}});
  for (std::size_t length = 0; length < bytes.size(); ++length)
    EXPECT_FALSE(whole_from_wire<RankState>(bytes.substr(0, length))) << length;
  EXPECT_EQ(whole_from_wire<RankState>(bytes).value().counts.at(0).count, 7);
}

TEST(Wire, AnyBytesSurviveAndAbsentStaysAbsent) {
  const std::string odd("a\0\x1f\xff\n", 5);
  const Subject nic = Subject::of_nic("h0/mlx5_0:1", "h0");
  const auto checkup = from_wire<Checkup>(
      to_wire(Checkup{{{nic, "firmware", odd, "", Severity::warning}, {nic, "mtu", {}, "unread"}},
                      {{.code = codes::no_gid, .subjects = {nic}, .evidence = {{"gids", 2}}}}}));
  EXPECT_EQ(checkup.facts.at(0).value, odd);
  EXPECT_EQ(checkup.facts.at(0).if_it_differs, Severity::warning);
  EXPECT_FALSE(checkup.facts.at(1).value);
  EXPECT_EQ(checkup.findings.at(0).code, codes::no_gid);
  EXPECT_THAT(checkup.findings.at(0).subjects, ElementsAre(nic));
  EXPECT_EQ(checkup.findings.at(0).evidence.at("gids"), 2);

  const auto row =
      from_wire<CounterRow>(to_wire(CounterRow{.nic = odd, .priority = 0, .gauge = false}));
  EXPECT_EQ(row.nic, odd);
  EXPECT_EQ(row.priority, 0);
  EXPECT_EQ(row.gauge, false);
  EXPECT_FALSE(row.rdma_port);
}

TEST(Wire, ValuesThatFollowEachOtherAreToldApart) {
  EXPECT_THAT(all_from_wire<std::string>(to_wire(std::string("a")) + to_wire(std::string()) +
                                         to_wire(std::string("bc"))),
              ElementsAre("a", "", "bc"));
}

}  // namespace

}  // namespace crosstalk
