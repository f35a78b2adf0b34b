#include "bench/transports/pieces.hpp"

#include <map>

#include "support/helpers.hpp"

namespace crosstalk {
namespace {

TEST(Pieces, AFlowsConnectionsCarryJustItsShareBetweenThem) {
  constexpr int flows = 3;
  for (const Bytes size : {0, 2, 70'001, 200'003, 5'000'011}) {
    Pieces pieces(1, flows, 4);
    std::map<int, Bytes> by_flow;
    std::map<Bytes, Bytes> ends;
    pieces.cut({.range = {7, size}}, [&](int connection, Range part, Pieces::Whole&) {
      by_flow[connection % flows] += part.size;
      ends[part.offset] = part.end();
    });
    for (const auto& [flow, bytes] : by_flow)
      EXPECT_EQ(bytes, (Channel{.sizes = {size}}.bytes_on(flow, flows)));
    Bytes next = 7;
    for (const auto& [offset, end] : ends) EXPECT_EQ(std::exchange(next, end), offset);
    EXPECT_EQ(next, 7 + size);
  }
}

TEST(Pieces, ConnectionsShareALargeMessageAndTakeTurnsAtSmallOnes) {
  Pieces pieces(1, 1, 3);
  std::vector<int> used;
  for (const Bytes size : {Bytes{8}, Bytes{8}, mebibyte, Bytes{8}})
    pieces.cut({.range = {0, size}},
               [&](int connection, Range, Pieces::Whole&) { used.push_back(connection); });
  EXPECT_THAT(used, ElementsAre(0, 1, 2, 0, 1, 2));
}

}  // namespace
}  // namespace crosstalk
