#include "bench/wire.hpp"

#include "support/helpers.hpp"

namespace crosstalk {
namespace {

TEST(Wire, AStateIsReadOnlyOnceAllOfItHasCome) {
  const std::string bytes = to_wire(RankState{.stage = "running", .counts = {{3, true, 7, true}}});
  for (std::size_t length = 0; length < bytes.size(); ++length)
    EXPECT_FALSE(from_wire<RankState>(bytes.substr(0, length))) << length;
  EXPECT_FALSE(from_wire<RankState>("H"));
  EXPECT_EQ(from_wire<RankState>(bytes).value().counts.at(0).count, 7);
}

TEST(Wire, AnyBytesSurviveAndAbsentStaysAbsent) {
  const std::string odd("a\0\x1f\xff\n", 5);
  const Checkup checkup =
      from_wire<Checkup>(to_wire(Checkup{{{"h0", "firmware", odd, "", Severity::warning},
                                          {"h0", "mtu", {}, "unread"}}}))
          .value();
  EXPECT_EQ(checkup.facts.at(0).value, odd);
  EXPECT_EQ(checkup.facts.at(0).if_it_differs, Severity::warning);
  EXPECT_FALSE(checkup.facts.at(1).value);

  using Rows = std::vector<CounterRow>;
  const CounterRow row =
      from_wire<Rows>(to_wire(Rows{{.nic = odd, .priority = 0, .gauge = false}})).value().at(0);
  EXPECT_EQ(row.nic, odd);
  EXPECT_EQ(row.priority, 0);
  EXPECT_EQ(row.gauge, false);
  EXPECT_FALSE(row.rdma_port);
}

}  // namespace
}  // namespace crosstalk
